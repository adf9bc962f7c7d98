"""The changes that calls made, as people list and choose them."""

import json
import os
from typing import NamedTuple

from ledger_gate.base.errors import UserError
from ledger_gate.base.projects import find_project, is_within
from ledger_gate.workspace.open_calls import Kind
from ledger_gate.workspace.store import Store, beneath, bounds


class Change(NamedTuple):
    id: int
    at: float
    kind: Kind
    root: str
    session_id: str
    agent_id: str
    call_key: str
    tool: str
    subject: str
    is_partial: bool  # the restore point before it was not complete
    lost: int  # files of other authors whose uncommitted work it removed
    is_undone: bool


def all_changes(store: Store) -> list[Change]:
    """The newest first."""
    found, undone = [], set[int]()
    for number, at, kind, root, *rest, is_partial, lost, reverses in store.rows(
        "SELECT id, at, kind, root, session_id, agent_id, call_key, tool, subject, is_partial,"
        " lost, reverses FROM changes ORDER BY id DESC"
    ):
        is_undone = number in undone
        if not is_undone:
            undone.update(json.loads(reverses))
        row = (number, at, kind, os.fsdecode(root), *rest, bool(is_partial), lost, is_undone)
        found.append(Change._make(row))
    return found


def with_id(changes: list[Change], number: int) -> Change:
    for change in changes:
        if change.id == number:
            return change
    advice = "It may have expired. `ledger-gate changes` lists those that are kept."
    raise UserError(f"there is no change {number}. {advice}", "no-such-change")


def touching(store: Store, paths: list[str]) -> set[int]:
    sql = f"SELECT DISTINCT change FROM edits WHERE {beneath('path')}"
    return {number for path in paths for (number,) in store.rows(sql, *bounds(path))}


def around(store: Store, changes: list[Change], folder: str | None) -> list[Change]:
    """Those of the project that `folder` is in. Outside any project, all of them."""
    if folder is None:
        return changes
    roots = [root for root in {change.root for change in changes} if is_within(folder, root)]
    project = find_project(folder)
    root = project.root if project else max(roots, key=len, default=None)
    if root is None:
        return changes
    inside = touching(store, [root])
    return [change for change in changes if change.root == root or change.id in inside]


def latest(store: Store, changes: list[Change], paths: list[str]) -> Change:
    """The last call that is not undone yet, so that undoing again goes further back."""
    wanted = touching(store, paths) if paths else None
    for change in changes:
        is_calls = change.kind in ("call", "background")
        if is_calls and not change.is_undone and (wanted is None or change.id in wanted):
            return change
    raise UserError("there is no change to undo here. See `ledger-gate changes`.", "no-change")


def from_on(store: Store, changes: list[Change], first: Change) -> list[Change]:
    """`first`, and what its session or any call in its project changed after it."""
    inside = touching(store, [first.root])
    later = (change for change in changes if change.id > first.id and change.kind != "unsure")
    return [
        *(
            change
            for change in later
            if change.id in inside
            or change.root == first.root
            or (change.session_id and change.session_id == first.session_id)
        ),
        first,
    ]
