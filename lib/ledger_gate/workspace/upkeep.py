"""Work on the store that no hook waits for, most of it pruning."""

import glob
import os
import time
from contextlib import suppress

from ledger_gate.base.projects import is_within
from ledger_gate.config.settings import config
from ledger_gate.workspace import calls, known
from ledger_gate.workspace.first_point import finish_points, let_hooks_in
from ledger_gate.workspace.store import FAILURES, Store, beneath, bounds, existing_store, store_path

_NEARLY_FULL, _AFTER_PRUNING = 0.9, 0.7
_CHUNKS_AT_ONCE = 2000
_IN_USE_SECONDS = 3600
_PRUNING_INTERVAL_SECONDS = 3600


def is_due() -> bool:
    oldest = time.time() - config().undo.days * 86_400 - _PRUNING_INTERVAL_SECONDS
    first = "SELECT min(seen) FROM roots UNION SELECT at FROM (SELECT at FROM edits LIMIT 1)"
    with suppress(*FAILURES):
        if _set_aside_before(oldest):
            return True
        if store := existing_store():
            return is_nearly_full(store) or any(at and at < oldest for (at,) in store.rows(first))
    return False


def tend_store() -> None:
    for path in _set_aside_before(time.time() - config().undo.days * 86_400):
        os.unlink(path)
    if store := existing_store():
        prune(store)
        finish_points(store)
        if is_nearly_full(store):  # history gives way to a new project
            prune(store)
            finish_points(store)


def between_calls() -> None:
    with suppress(*FAILURES):  # hooks meet the same trouble, and report it
        if store := existing_store():
            calls.end_abandoned(store)
            calls.extend_watch(store)


def is_nearly_full(store: Store) -> bool:
    return store.used_bytes > config().undo.store_bytes * _NEARLY_FULL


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


def _set_aside_before(oldest: float) -> list[str]:
    """A corrupt store holds people's files too, and so is kept no longer than a sound one."""
    paths = glob.glob(f"{glob.escape(store_path())}.corrupt*")
    return [path for path in paths if os.path.getmtime(path) < oldest]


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
        let_hooks_in()
        store.rows(f"DELETE FROM chunks WHERE id IN ({unused})")
        if store.value("SELECT changes()") < _CHUNKS_AT_ONCE:
            break
    _give_back_space(store)


def _give_back_space(store: Store) -> None:
    while store.value("PRAGMA freelist_count") and store.value("PRAGMA auto_vacuum"):
        store.shrink(pages=2000)
        let_hooks_in()
    store.rows("PRAGMA wal_checkpoint(TRUNCATE)")
