"""Changes and plans as commands and the console show them."""

import os
from collections.abc import Iterable
from functools import partial

from msgspec import Struct

from ledger_gate.undo.diffs import diff_of
from ledger_gate.workspace import git_files, history, scope
from ledger_gate.workspace.changes import Change, put_back_after
from ledger_gate.workspace.plan import Plan
from ledger_gate.workspace.store import Store
from ledger_gate.workspace.versions import Edit, net

_TOO_SHORT_TO_MENTION = 2  # seconds


class ChangeReport(Struct):
    id: int
    at: float
    kind: str
    root: str
    session_id: str
    agent_id: str
    tool_use_id: str
    tool: str
    subject: str
    files: list[str]  # relative to the root, where they are in it
    git: list[str]  # the branches, stashes and other things of git's that it touched
    unsaved: list[str]
    lost: int
    partial: bool
    undone: bool
    undone_in_part: bool  # the undo left some of its files as they were
    doubt: str  # who else may have made it, in a few words
    diff: str | None = None


class PlanReport(Struct):
    changes: list[int]
    root: str
    restored: list[str]
    removed: list[str]
    git: list[str]
    kept: list[str]
    unsaved: list[str]
    warnings: list[str]
    applied: bool = False
    id: int | None = None  # of the undo itself
    failed: dict[str, str] = {}

    @property
    def has_steps(self) -> bool:
        return bool(self.restored or self.removed or self.git)


def report_change(store: Store, change: Change, with_diff: bool = False) -> ChangeReport:
    edits = [
        edit
        for edit in net(history.edits_of(store, change.id))
        if not (edit.before is None and edit.after and edit.after.kind == "left-out")
    ]
    work = _work(edits)
    unsaved = [edit.path for edit in edits if edit.before and not edit.before.is_saved]
    # Asking git is slow, so a list names the index only for want of anything else.
    sure = [edit for edit in edits if not git_files.is_index(edit.path)]
    asks_git = with_diff or not (work or set(_git_names(sure, change.root)) - {"internals"})
    return ChangeReport(
        *(change.id, change.at, change.kind, path_text(change.root)),
        *(change.session_id, change.agent_id, change.call_key, change.tool, change.subject),
        files=_names((edit.path for edit in work), change.root),
        git=_git_names(_meaningful(store, edits) if asks_git else sure, change.root),
        unsaved=_names(unsaved, change.root),
        lost=change.lost,
        partial=bool(change.is_partial),
        undone=change.is_undone,
        undone_in_part=change.is_undone
        and not put_back_after(store, change).issuperset(edit.path for edit in work),
        doubt=_doubt(change),
        diff=diff_of(store, work, partial(_name, change.root)) if with_diff else None,
    )


def report_plan(store: Store, plan: Plan) -> PlanReport:
    root = plan.changes[-1].root
    steps = [step for _, step in sorted(plan.steps.items())]
    work = _work(steps)
    warnings = [
        f"Change {change.id} {text}"
        for change in plan.changes
        for applies, text in (
            (change.is_partial, "began before all files were saved. Others may have changed too."),
            (change.kind == "unsure", "may hold your own edits from that time."),
            (change.kind == "shared", "may be the work of another agent that ran meanwhile."),
            (
                change.kind != "unsure" and change.guessed_seconds > _TOO_SHORT_TO_MENTION,
                f"holds all that changed in {change.guessed_seconds:.0f} seconds, even by you.",
            ),
        )
        if applies
    ]
    return PlanReport(
        changes=[change.id for change in plan.changes],
        root=path_text(root),
        restored=_names((step.path for step in work if step.after), root),
        removed=_names((step.path for step in work if not step.after), root),
        git=_git_names(_meaningful(store, steps) if work else steps, root),
        kept=_names((path for path in plan.kept if "/.git/logs/" not in path), root),
        unsaved=_names(plan.unsaved, root),
        warnings=warnings,
    )


def _doubt(change: Change) -> str:
    if change.kind == "unsure":
        return "or you, meanwhile"
    if change.kind == "shared":
        return "or another agent"
    return "may hold your edits" if change.is_doubtful else ""


def _work(edits: list[Edit]) -> list[Edit]:
    """Without git's own files, and without folders that merely came or went with their files."""
    parents = {os.path.dirname(edit.path) for edit in edits}
    return [
        edit
        for edit in edits
        if not scope.is_in_git(edit.path)
        if edit.has_bytes or edit.path not in parents or (edit.before and edit.after)
    ]


def _meaningful(store: Store, edits: list[Edit]) -> list[Edit]:
    """Without an index that stages the same."""
    return [each for each in edits if not git_files.is_same(store, *each[:3])]


def _git_names(edits: list[Edit], root: str) -> list[str]:
    inside: dict[str, set[str]] = {}  # by work tree
    whole = set()
    for edit in (edit for edit in edits if scope.is_in_git(edit.path)):
        folder, _, name = f"{edit.path}/".partition("/.git/")
        names, name = inside.setdefault(folder, set()), name.removesuffix("/")
        if not (name or (edit.before and edit.after)):
            whole.add(folder)
        elif name and edit.has_bytes and not git_files.is_side_file(name):
            names.add(name.removeprefix("logs/"))
    return sorted(
        path_text(name) + ("" if folder == root else f" in {_name(root, folder)}")
        for folder, names in inside.items()
        for name in (["repository"] if folder in whole else names or ["internals"])
    )


def _names(paths: Iterable[str], root: str) -> list[str]:
    return sorted(_name(root, path) for path in paths)


def _name(root: str, path: str) -> str:
    return path_text(path.removeprefix(f"{root}/"))


def path_text(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
