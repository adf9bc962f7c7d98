"""The changes that calls made, as people list and choose them."""

import json
import os
from typing import NamedTuple

from ledger_gate.base.errors import UserError
from ledger_gate.base.projects import find_project, is_within
from ledger_gate.config.switch_table import UNDO
from ledger_gate.config.switches import is_on
from ledger_gate.workspace.attribution import UNATTENDED_SECONDS
from ledger_gate.workspace.open_calls import Kind, authors_in
from ledger_gate.workspace.store import Store, beneath, bounds

IS_OFF = "Undo is off, so no change is recorded. `ledger-gate enable undo` turns it on."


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
    is_authored: bool
    lost: int  # files of other authors whose uncommitted work it removed
    # If it holds files that its call did not name: for how long they may have been anyone's work.
    guessed_seconds: float
    is_passed_over: bool  # an undo found nothing in it to put back
    sessions: frozenset[str]  # those that may have made it
    is_undone: bool

    @property
    def is_doubtful(self) -> bool:
        """Whether it may well hold the work of a person or of another agent."""
        return self.kind in ("unsure", "shared") or self.guessed_seconds > UNATTENDED_SECONDS


def all_changes(store: Store) -> list[Change]:
    """The newest first."""
    return _changes(store, "true")


def unchecked(store: Store, session_id: str, agent_id: str) -> list[Change]:
    """Those of an agent's ended calls that have not been checked for lost work."""
    return _changes(store, "lost IS NULL AND session_id = ? AND agent_id = ?", session_id, agent_id)


def with_losses(store: Store, session_id: str, call_key: str) -> list[Change]:
    return _changes(store, "lost AND session_id = ? AND call_key = ?", session_id, call_key)


def note_loss(store: Store, change: Change, lost: int) -> None:
    store.rows("UPDATE changes SET lost = ? WHERE id = ?", lost, change.id)


def pass_over(store: Store, change: Change) -> None:
    store.rows("UPDATE changes SET is_passed_over = true WHERE id = ?", change.id)


def _changes(store: Store, condition: str, *values: object) -> list[Change]:
    found, undone = [], set[int]()
    for number, at, kind, root, session_id, *rest, authors, reverses in store.rows(
        "SELECT id, at, kind, root, session_id, agent_id, call_key, tool, subject, is_partial,"
        " is_authored, coalesce(lost, 0), guessed_seconds, is_passed_over, authors, reverses"
        f" FROM changes WHERE {condition} ORDER BY id DESC",
        *values,
    ):
        is_undone = number in undone
        if not is_undone:
            undone.update(json.loads(reverses))
        sessions = frozenset({session_id, *(each.session_id for each in authors_in(authors))})
        row = (number, at, kind, os.fsdecode(root), session_id, *rest, sessions, is_undone)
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


def put_back_after(store: Store, change: Change) -> set[str]:
    """The paths that later undos wrote."""
    undos = "SELECT id FROM changes WHERE kind = 'undo' AND id > ?"
    found = store.rows(f"SELECT DISTINCT path FROM edits WHERE change IN ({undos})", change.id)
    return {os.fsdecode(path) for (path,) in found}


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


def waiting(store: Store, changes: list[Change], paths: list[str]) -> list[Change]:
    """The calls that no undo has dealt with yet, so that undoing again goes further back."""
    wanted = touching(store, paths) if paths else None
    found = [
        change
        for change in changes
        if change.kind in ("call", "background", "shared") and not change.is_undone
        if (not change.is_passed_over if wanted is None else change.id in wanted)
    ]
    if not found:
        advice = "See `ledger-gate changes`." if is_on(UNDO) else IS_OFF
        raise UserError(f"there is no change to undo here. {advice}", "no-change")
    return found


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
