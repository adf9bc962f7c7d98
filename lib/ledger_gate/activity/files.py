"""The files behind the report's counts of what was edited and restored."""

import os
from collections.abc import Iterator

from msgspec import Struct, convert

from ledger_gate.store.database import Database
from ledger_gate.workspace import history, scope
from ledger_gate.workspace.changes import Change, all_changes
from ledger_gate.workspace.store import Store, existing_store


class EditedFile(Struct):
    root: str
    path: str
    at: float
    session_id: str  # of the last edit


class RestoredFile(Struct):
    root: str
    path: str
    at: float
    change: int  # the undo


def edited(database: Database, since: float, root: str, limit: int) -> list[EditedFile]:
    """Each file once, the one edited last first. An empty `root` means every project."""
    # SQLite takes the bare column from the row that has the maximum.
    rows = database.rows(
        "SELECT root, path, max(at) AS at, session_id FROM session_edits "
        "WHERE at >= :since AND :root IN ('', root) GROUP BY root, path "
        "ORDER BY 3 DESC, path LIMIT :limit",
        {"since": since, "root": root, "limit": limit},
    )
    return convert(rows, list[EditedFile])


def undos(store: Store, since: float) -> list[Change]:
    """Those that still stand, newest first."""
    return [
        change
        for change in all_changes(store)
        if change.kind == "undo" and change.at >= since and not change.is_undone
    ]


def restored(since: float, root: str) -> Iterator[RestoredFile]:
    if (store := existing_store()) is None:
        return
    for undo in (undo for undo in undos(store, since) if root in ("", undo.root)):
        paths = {edit.path for edit in history.edits_of(store, undo.id) if edit.has_bytes}
        for path in sorted(path for path in paths if not scope.is_in_git(path)):
            yield RestoredFile(_text(undo.root), _text(path), undo.at, undo.id)


def _text(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
