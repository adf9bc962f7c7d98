"""What changed in a project, and who changed it. Each answer is None or empty when unknown."""

import os
from typing import Any, NamedTuple

from ledger_gate.config.switch_table import UNDO
from ledger_gate.config.switches import is_on
from ledger_gate.workspace import calls, contents, scope
from ledger_gate.workspace.open_calls import Author, authors_in
from ledger_gate.workspace.store import FAILURES, Store, beneath, bounds, existing_store, open_store
from ledger_gate.workspace.versions import Edit, Version, decode, net

_IS_WORK = (
    "instr(path || '/', '/.git/') = 0"
    " AND (substr(before, 1, 4) IN ('file', 'link') OR substr(after, 1, 4) IN ('file', 'link'))"
)


class FileChange(NamedTuple):
    path: str
    before: Version | None
    after: Version | None
    authors: frozenset[Author]
    by_others: bool  # a person, an undo or something unknown touched it too


def state(root: str) -> int | None:
    """A number that stays the same until a file under `root` changes, git's own apart."""
    if not (is_on(UNDO) and scope.may_hold(root)):
        return None
    try:
        store = open_store()
        if not calls.refresh(store, [root]):
            return None
        since = _oldest_state(store, root) or 0
        sql = f"SELECT id FROM edits NOT INDEXED WHERE id > ? AND {beneath('path')} AND {_IS_WORK}"
        return int(store.value(f"{sql} ORDER BY id DESC LIMIT 1", since, *bounds(root)) or since)
    except FAILURES:
        return None


def changed(root: str, since: int, until: int | None = None) -> list[FileChange] | None:
    """The files and links that differ between two states. Without `until`, up to now."""
    until = until or state(root)
    store = existing_store()
    if not (store and until and (oldest := _oldest_state(store, root)) and oldest <= since):
        return None
    found = store.rows(
        "SELECT path, before, after, change, kind, session_id, agent_id, authors FROM edits"
        " LEFT JOIN changes ON changes.id = change WHERE edits.id > ? AND edits.id <= ?"
        f" AND {beneath('path')} AND {_IS_WORK} ORDER BY edits.id",
        *(since, until, *bounds(root)),
    )
    makers: dict[bytes, set[Author | None]] = {}
    for path, *_, kind, session_id, agent_id, shared_by in found:
        author = Author(session_id, agent_id) if kind in ("call", "background") else None
        makers.setdefault(path, set()).update(authors_in(shared_by) or [author])
    return [
        FileChange(path, _with_bytes(before), _with_bytes(after), authors, len(authors) < len(made))
        for path, before, after, _ in net([edit_of(row) for row in found])
        for made in [makers[os.fsencode(path)]]
        for authors in [frozenset(filter(None, made))]
    ]


def written_by(session_id: str, agent_id: str | None = None, since_time: float = 0) -> list[str]:
    """The files that a session's calls changed, or those of one of its agents."""
    store = existing_store()
    sql = (
        "SELECT DISTINCT path FROM changes JOIN edits ON changes.id = change WHERE session_id = ?1"
        " AND (?2 IS NULL OR agent_id = ?2) AND edits.at >= ?3 AND kind IN ('call', 'background')"
        f" AND {_IS_WORK} ORDER BY path"
    )
    found = store.rows(sql, session_id, agent_id, since_time) if store else []
    return [os.fsdecode(path) for (path,) in found]


def taken_back(session_id: str, since_time: float) -> set[str]:
    """The files that a session changed, and then made again as they were."""
    sql = (
        "SELECT path, before, after, change FROM changes JOIN edits ON changes.id = change"
        f" WHERE session_id = ? AND edits.at >= ? AND {_IS_WORK} ORDER BY edits.id"
    )
    try:
        store = existing_store() if is_on(UNDO) else None
        edits = list(map(edit_of, store.rows(sql, session_id, since_time))) if store else []
    except FAILURES:
        return set()
    return {edit.path for edit in edits} - {edit.path for edit in net(edits)}


def written_in(session_id: str, tool_use_id: str) -> list[str]:
    """The files that one call changed."""
    sql = (
        "SELECT DISTINCT path FROM changes JOIN edits ON changes.id = change"
        f" WHERE session_id = ? AND call_key = ? AND kind = 'call' AND {_IS_WORK} ORDER BY path"
    )
    try:
        store = existing_store() if is_on(UNDO) else None
        found = store.rows(sql, session_id, tool_use_id) if store else []
    except FAILURES:
        return []
    return [os.fsdecode(path) for (path,) in found]


def is_as_written(session_id: str, change: FileChange, until: int) -> bool:
    """Whether the file ends as the session itself had last written it by the state `until`."""
    store = existing_store()
    sql = (
        "SELECT after FROM edits JOIN changes ON changes.id = change"
        " WHERE path = ? AND session_id = ? AND is_authored AND edits.id <= ?"
        " ORDER BY edits.id DESC LIMIT 1"
    )
    found = store.rows(sql, os.fsencode(change.path), session_id, until) if store else []
    return bool(found) and _with_bytes(decode(found[0][0])) == change.after


def before_edits(session_id: str, after: int) -> tuple[int, dict[str, Version | None]]:
    """A session's last edit, and what each file held before its first one later than `after`."""
    store = existing_store()
    sql = (
        "SELECT path, before, after, change, edits.id FROM changes JOIN edits"
        " ON changes.id = change WHERE session_id = ? AND edits.id > ?"
        f" AND kind IN ('call', 'background') AND {_IS_WORK} ORDER BY edits.id DESC"
    )
    found = store.rows(sql, session_id, after) if store else []
    earliest = {edit.path: _with_bytes(edit.before) for edit in map(edit_of, found)}
    return found[0][-1] if found else after, earliest


def read(version: Version) -> bytes | None:
    store = existing_store()
    return contents.load(store, version.content) if store else None


def edits_of(store: Store, *changes: int) -> list[Edit]:
    """In the order in which they were seen."""
    numbers = ", ".join(str(int(change)) for change in changes)
    sql = f"SELECT path, before, after, change FROM edits WHERE change IN ({numbers}) ORDER BY id"
    return [edit_of(row) for row in store.rows(sql)]


def count_files(store: Store, change: int) -> int:
    """Without folders, and without git's own files."""
    sql = f"SELECT count(DISTINCT path) FROM edits WHERE change = ? AND {_IS_WORK}"
    return int(store.value(sql, change))


def edit_of(row: Any) -> Edit:
    return Edit(os.fsdecode(row[0]), decode(row[1]), decode(row[2]), row[3])


def _oldest_state(store: Store, root: str) -> int | None:
    since: int | None = store.value("SELECT since FROM roots WHERE path = ?", os.fsencode(root))
    return since


def _with_bytes(version: Version | None) -> Version | None:
    return version if version and version.has_bytes else None
