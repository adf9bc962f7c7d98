"""Whether a file can be saved, and saving one that at first was only noted."""

import os
from collections.abc import Callable
from contextlib import suppress

from ledger_gate.config.settings import config
from ledger_gate.config.undo import UndoSettings
from ledger_gate.workspace import contents, known, scope
from ledger_gate.workspace.store import Store
from ledger_gate.workspace.versions import Version, encode, signature_of, stand_in

_SPARE_DISK_BYTES = 64 * 1024 * 1024
_SHARE_FOR_FIRST_SIGHT = 0.95  # of the store, so that some is left for changes
_SHARE_FOR_A_PACK = 0.25


def is_within_limit(path: str, size: int, limits: UndoSettings) -> bool:
    """A pack may be larger than other files, because unpushed commits are in it."""
    if size <= limits.file_bytes:
        return True
    return bool(scope.repository_of_object(path)) and size <= limits.store_bytes * _SHARE_FOR_A_PACK


def room(store: Store, is_first: bool = False) -> int:
    """How many more bytes may be saved."""
    most = config().undo.store_bytes * (_SHARE_FOR_FIRST_SIGHT if is_first else 1)
    disk = os.statvfs(store.path)
    # What is saved goes to SQLite's log first, and so takes its room twice.
    free = (disk.f_bavail * disk.f_frsize - _SPARE_DISK_BYTES) // 2
    return min(int(most) - store.used_bytes, free)


def save_pending(store: Store, path: str, fits: Callable[[int], bool]) -> None:
    """Only if it is still as it was noted."""
    row = known.row_at(store, path)
    with suppress(OSError), contents.open_regular(path) as stream:
        found = os.fstat(stream.fileno())
        if not (row and row.version.content == stand_in(found) and fits(found.st_size)):
            return
        content = contents.save(store, stream, found.st_size)
        with store.transaction():
            is_unchanged = signature_of(os.fstat(stream.fileno())) == signature_of(found)
            if content and is_unchanged and known.row_at(store, path) == row:
                saved = fill_in_history(store, path, row.version, content)
                known.put(store, path, saved, row.signature)


def fill_in_history(store: Store, path: str, unsaved: Version, content: str) -> Version:
    """The edits that lacked this content get it, also under the name that the file had before."""
    saved = unsaved._replace(content=content)
    values = (encode(saved), encode(unsaved), os.fsencode(path))
    arrival = "SELECT change FROM edits WHERE path = ?3 AND after = ?2 AND change > 0"
    store.rows(f"UPDATE edits SET before = ?1 WHERE before = ?2 AND change IN ({arrival})", *values)
    for column in ("before", "after"):
        store.rows(f"UPDATE edits SET {column} = ?1 WHERE {column} = ?2 AND path = ?3", *values)
    return saved
