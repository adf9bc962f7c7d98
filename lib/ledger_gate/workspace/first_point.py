"""Listing and reading, in the background, what hooks had no time for."""

import os
import time
from collections import deque

from ledger_gate.config.settings import config
from ledger_gate.workspace import known, pending
from ledger_gate.workspace.scan import Scan
from ledger_gate.workspace.store import Store, beneath, bounds
from ledger_gate.workspace.versions import UNSAVED, Version, decode, is_folder

_TURN_SECONDS, _PAUSE_SECONDS = 0.1, 0.01
_SMALL_FILE_BYTES = 1024 * 1024
_SHARE_FOR_A_PROJECT = 0.5  # of the store, so that one large project leaves room for history


def has_pending(store: Store, root: str) -> bool:
    return bool(_pending(store, root, most=1))


def finish_points(store: Store) -> None:
    done: set[bytes] = set()
    newest = "SELECT path FROM roots WHERE is_project ORDER BY seen DESC"
    while waiting := [path for (path,) in store.rows(newest) if path not in done]:
        done.add(waiting[0])
        _list_folders(store, os.fsdecode(waiting[0]))
        _read_files(store, os.fsdecode(waiting[0]))


def let_hooks_in() -> None:
    time.sleep(_PAUSE_SECONDS)


def _list_folders(store: Store, root: str) -> None:
    closed: set[str] = set()
    while waiting := [
        p for p, seen in _pending(store, root) if is_folder(seen) and p not in closed
    ]:
        while waiting:
            with store.transaction():
                scan = Scan(store, _TURN_SECONDS, _TURN_SECONDS)
                while waiting and not scan.is_partial:
                    if not scan.fill_in(folder := waiting.pop()):
                        closed.add(folder)
            let_hooks_in()


def _read_files(store: Store, root: str) -> None:
    """Small files first, as they are the likelier to be somebody's work."""
    limits = config().undo
    sizes = {path: _size(seen) for path, seen in _pending(store, root) if seen.kind == "file"}
    waiting = [path for path in sizes if pending.is_within_limit(path, sizes[path], limits)]
    waiting.sort(key=sizes.__getitem__)
    allowed = limits.store_bytes * _SHARE_FOR_A_PROJECT - (
        _saved_bytes(store, root) if waiting else 0
    )

    wanted = []
    for path in waiting:
        if (allowed := allowed - sizes[path]) >= 0:
            wanted.append(path)
    small = deque(path for path in wanted if sizes[path] <= _SMALL_FILE_BYTES)

    def fits(size: int) -> bool:
        return size <= pending.room(store, is_first=True)

    while small:
        with store.transaction():
            turn_ends = time.monotonic() + _TURN_SECONDS
            while small and time.monotonic() < turn_ends:
                pending.save_pending(store, small.popleft(), fits)
        let_hooks_in()
    for path in wanted:  # outside a transaction, so that hooks get in between the chunks
        if sizes[path] > _SMALL_FILE_BYTES:
            pending.save_pending(store, path, fits)


def _pending(store: Store, root: str, most: int = -1) -> list[tuple[str, Version]]:
    sql = (
        "SELECT folder, name, version FROM files INDEXED BY pending_files"
        f" WHERE is_pending AND {beneath('folder')} LIMIT {most}"
    )
    found = [
        (os.fsdecode(b"/".join(row[:2])), decode(row[2])) for row in store.rows(sql, *bounds(root))
    ]
    if (top := known.row_at(store, root)) and top.is_pending:
        found.append((root, top.version))
    return [(path, version) for path, version in found if version]


def _size(unsaved: Version) -> int:
    return int(unsaved.content.removeprefix(UNSAVED).partition(":")[0])


def _saved_bytes(store: Store, root: str) -> int:
    sql = "SELECT total(size) FROM files JOIN contents ON id = substr(version, -40)"
    return int(store.value(f"{sql} WHERE {beneath('folder')}", *bounds(root)))
