"""Whether what a file holds, beyond what is committed, is only one session's own work."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

from ledger_gate.config.switch_table import UNDO
from ledger_gate.config.switches import is_on
from ledger_gate.workspace import git_files, known, scope
from ledger_gate.workspace.store import FAILURES, Store, existing_store
from ledger_gate.workspace.versions import Version, decode

_MOST_FILES = 2000


def own_work(session_id: str, paths: Iterable[str]) -> set[str]:
    """Those files and folders whose loss costs only this session's work, which the store holds."""
    try:
        store = existing_store() if is_on(UNDO) else None
        if store is None:
            return set()
        held = {path: found for path in paths if (found := _held(store, path)) is not None}
        files = {file: version for found in held.values() for file, version in found.items()}
        others = of_others(store, session_id, files)
    except FAILURES:
        return set()
    return {path for path, found in held.items() if others.isdisjoint(found)}


def of_others(
    store: Store,
    session_id: str,
    files: dict[str, Version],
    before_change: int | None = None,
    revisions: tuple[str, ...] = ("HEAD",),
) -> set[str]:
    """The files whose version holds something that git lacks and the session did not write."""
    sources, displaced = {}, cache(partial(_displaced, store))
    for path, version in files.items():
        found = _sources(store, session_id, path, version, before_change, displaced)
        if found is not None:
            sources[path] = found
    in_git = git_files.committed(list(sources), revisions)
    return {path for path, found in sources.items() if found.isdisjoint(in_git[path])}


def _sources(
    store: Store,
    session_id: str,
    path: str,
    version: Version,
    before_change: int | None,
    displaced: Callable[[int], set[str]],
) -> set[str] | None:
    """The contents from which the session alone made this one. None if it made it from nothing."""
    found = {version.content}
    for change, before, after, is_own in store.rows(
        "SELECT change, before, after, session_id = ? AND is_authored FROM edits"
        " LEFT JOIN changes ON changes.id = change WHERE path = ? AND change IS NOT ?"
        " ORDER BY edits.id DESC",
        *(session_id, os.fsencode(path), before_change),
    ):
        if not is_own or decode(after) != version or version.content in displaced(change):
            break
        if (earlier := decode(before)) is None:
            return None
        version = earlier
        found.add(version.content)
    return found


def _displaced(store: Store, change: int) -> set[str]:
    """The contents that left a path. A file that was only renamed is still its author's."""
    sql = (
        "SELECT substr(before, -40) FROM edits WHERE change = ? AND before NOT NULL"
        " AND substr(after, -40) IS NOT substr(before, -40)"
    )
    return {content for (content,) in store.rows(sql, change)}


def _held(store: Store, top: str) -> dict[str, Version] | None:
    """Every file at or under `top`, or None unless the store has all as they are now."""
    held: dict[str, Version] = {}
    for path in _files_under(top):
        version = known.version_at(store, path)
        is_saved = version and version.has_bytes and version.is_saved
        if not (version and is_saved) or scope.is_in_git(path) or len(held) >= _MOST_FILES:
            return None
        if not known.is_on_disk(store, path, version):
            return None
        held[path] = version
    return held


def _files_under(top: str) -> Iterator[str]:
    waiting = [top]
    while waiting:
        path = waiting.pop()
        if os.path.islink(path) or not os.path.isdir(path):
            yield path
        else:
            names = os.listdir(path)
            waiting += (f"{path}/{n}" for n in names if not scope.is_unseen(f"{path}/{n}", n))
