"""Work on the store that no hook waits for: finishing a first point, pruning and emptying."""

import glob
import os
import time
from contextlib import suppress

from ledger_gate.base.projects import is_within
from ledger_gate.config.settings import config
from ledger_gate.workspace import calls, contents, known
from ledger_gate.workspace.scan import Scan, complete
from ledger_gate.workspace.store import FAILURES, Store, beneath, bounds, existing_store, store_path
from ledger_gate.workspace.versions import is_folder, signature_of, stand_in

_TURN_SECONDS = 0.1
_PAUSE_SECONDS = 0.02  # in which a hook that waits gets the store
_SMALL_FILE_BYTES = 1024 * 1024
_NEARLY_FULL, _AFTER_PRUNING = 0.9, 0.8
_CHUNKS_AT_ONCE = 2000
_IN_USE_SECONDS = 3600
_PRUNING_INTERVAL_SECONDS = 3600


def is_due() -> bool:
    oldest = time.time() - config().undo.days * 86_400 - _PRUNING_INTERVAL_SECONDS
    first = "SELECT min(seen) FROM roots UNION SELECT at FROM (SELECT at FROM edits LIMIT 1)"
    with suppress(*FAILURES):
        if store := existing_store():
            return is_nearly_full(store) or any(at and at < oldest for (at,) in store.rows(first))
    return False


def tend_store() -> None:
    if store := existing_store():
        prune(store)
        finish_points(store)


def between_calls() -> None:
    with suppress(*FAILURES):  # hooks meet the same trouble, and report it
        if store := existing_store():
            calls.end_abandoned(store)
            calls.extend_watch(store)


def is_nearly_full(store: Store) -> bool:
    return store.used_bytes > config().undo.store_bytes * _NEARLY_FULL


def finish_points(store: Store) -> None:
    """List and read what hooks had no time for, in the projects that are followed."""
    tried: set[str] = set()
    while waiting := [path for path in _pending(store) if path not in tried]:
        while waiting:
            large = []
            with store.transaction():
                scan = Scan(store, _TURN_SECONDS, _TURN_SECONDS)
                turn_ends = time.monotonic() + _TURN_SECONDS
                while waiting and time.monotonic() < turn_ends:
                    path = waiting.pop()
                    if is_folder(known.version_at(store, path)):
                        before = store.value("SELECT total_changes()")
                        scan.fill_in(path)
                        if before == store.value("SELECT total_changes()") and not scan.is_partial:
                            tried.add(path)
                        continue
                    tried.add(path)
                    if not _read(scan, path, _SMALL_FILE_BYTES):
                        large.append(path)
            for path in large:  # outside a transaction, so that hooks get in between its chunks
                _read(Scan(store, 0, 0), path, float("inf"))
            time.sleep(_PAUSE_SECONDS)


def prune(store: Store) -> None:
    limits = config().undo
    started = time.time()
    oldest = started - limits.days * 86_400
    _drop_history(store, oldest)
    _drop_roots(store, oldest)
    _collect(store)
    if not is_nearly_full(store):
        return
    while store.used_bytes > limits.store_bytes * _AFTER_PRUNING:
        # The older half of the history goes first, and last the project that was left longest.
        times = [at for (at,) in store.rows("SELECT DISTINCT at FROM edits ORDER BY at")]
        seen = [at for (at,) in store.rows("SELECT seen FROM roots ORDER BY seen")]
        if seen and seen[0] < started - _IN_USE_SECONDS and (len(times) < 2 or seen[0] < times[0]):
            _drop_roots(store, seen[0])
        elif len(times) > 1:
            _drop_history(store, times[len(times) // 2 - 1])
        else:
            return
        _collect(store)


def empty() -> None:
    """Deleting the files works on a full disk too. Other processes notice, and start anew."""
    for path in sorted(glob.glob(f"{glob.escape(store_path())}*"), reverse=True):
        with suppress(FileNotFoundError):
            os.unlink(path)


def _pending(store: Store) -> list[str]:
    roots = [os.fsdecode(p) for (p,) in store.rows("SELECT path FROM roots WHERE is_project")]
    found = store.rows("SELECT folder, name FROM files INDEXED BY pending_files WHERE is_pending")
    paths = (os.fsdecode(b"/".join(each)) for each in found)
    return [path for path in paths if any(is_within(path, root) for root in roots)]


def _read(scan: Scan, path: str, most_bytes: float) -> bool:
    """Save a pending file if it is still as it was noted. False if it is over `most_bytes`."""
    store, row = scan.store, known.row_at(scan.store, path)
    with suppress(OSError), contents.open_regular(path) as stream:
        found = os.fstat(stream.fileno())
        if not row or row.version.content != stand_in(found):
            return True
        if not scan.has_room_for(path, found.st_size, is_first=True):
            return True
        if found.st_size > most_bytes:
            return False
        content = contents.save(store, stream, found.st_size)
        with store.transaction():
            is_unchanged = signature_of(os.fstat(stream.fileno())) == signature_of(found)
            if content and is_unchanged and known.row_at(store, path) == row:
                complete(store, path, row.version, content)
                known.put(store, path, row.version._replace(content=content), row.signature)
    return True


def _drop_history(store: Store, until: float) -> None:
    """A change goes whole or not at all."""
    old = "(change IN (SELECT id FROM changes WHERE at <= ?) OR (change = 0 AND at <= ?))"
    with store.transaction():
        for (root,) in store.rows("SELECT path FROM roots WHERE is_project"):
            last = f"SELECT max(id) FROM edits WHERE {old} AND {beneath('path')}"
            sql = f"UPDATE roots SET since = max(since, coalesce(({last}), 0)) WHERE path = ?"
            store.rows(sql, until, until, *bounds(os.fsdecode(root)), root)
        store.rows(f"DELETE FROM edits WHERE {old}", until, until)
        store.rows("DELETE FROM changes WHERE at <= ?", until)


def _drop_roots(store: Store, until: float) -> None:
    with store.transaction():
        found = [(os.fsdecode(p), seen) for p, seen in store.rows("SELECT path, seen FROM roots")]
        kept = [path for path, seen in found if seen > until]
        for path in (path for path, seen in found if seen <= until):
            if any(is_within(each, path) for each in kept):
                # Its files are partly another root's, so it stays for as long.
                store.rows(
                    "UPDATE roots SET seen = ? WHERE path = ?", time.time(), os.fsencode(path)
                )
                continue
            store.rows("DELETE FROM roots WHERE path = ?", os.fsencode(path))
            if not any(is_within(path, each) for each in kept):
                known.drop_under(store, path)
                known.drop(store, path)


def _collect(store: Store) -> None:
    """Delete the contents that no version has, and then their chunks, a few at a time."""
    store.rows(
        "DELETE FROM contents WHERE id NOT IN (SELECT substr(version, -40) FROM files"
        " UNION SELECT substr(before, -40) FROM edits WHERE before NOT NULL"
        " UNION SELECT substr(after, -40) FROM edits WHERE after NOT NULL)"
    )
    unused = (
        "SELECT id FROM chunks WHERE id NOT IN (SELECT value FROM contents,"
        f" json_each('[' || replace(chunks, ' ', ',') || ']')) LIMIT {_CHUNKS_AT_ONCE}"
    )
    while True:
        time.sleep(_PAUSE_SECONDS)
        store.rows(f"DELETE FROM chunks WHERE id IN ({unused})")
        if store.value("SELECT changes()") < _CHUNKS_AT_ONCE:
            break
    _give_back_space(store)


def _give_back_space(store: Store) -> None:
    while store.value("PRAGMA freelist_count") and store.value("PRAGMA auto_vacuum"):
        store.shrink(pages=2000)
        time.sleep(_PAUSE_SECONDS)
    store.rows("PRAGMA wal_checkpoint(TRUNCATE)")
