"""Working out a plan from the edits to undo and what is on the disk now."""

import os
import re

from ledger_gate.base.projects import is_within
from ledger_gate.workspace import calls, git_files, history, known, scope
from ledger_gate.workspace.changes import Change
from ledger_gate.workspace.pending import room, save_pending
from ledger_gate.workspace.plan import Plan
from ledger_gate.workspace.planning_git import keep_repositories_sound, objects_deleted_since
from ledger_gate.workspace.store import Store
from ledger_gate.workspace.versions import Edit, Version, is_folder

SECONDS = 600.0  # a person waits for this, and no hook does
_DATABASE_PART = re.compile(r"-(?:wal|shm|journal)$")


def plan_undo(store: Store, changes: list[Change], paths: list[str]) -> Plan:
    _save_what_is_there(store, _edits_by_path(store, changes, paths))
    by_path = _edits_by_path(store, changes, paths)  # some that were unsaved have been read now
    plan = Plan(changes, is_whole=not paths)
    for path, made in by_path.items():
        _plan_path(store, plan, path, made)
    keep_repositories_sound(store, plan, by_path)
    _keep_databases_whole(plan)
    _find_moves(plan)
    _keep_what_is_in_the_way(store, plan)
    return plan


def outermost(paths: list[str]) -> list[str]:
    found: list[str] = []
    for path in sorted(paths, key=lambda each: each.split("/")):
        if not (found and is_within(path, found[-1])):
            found.append(path)
    return found


def _edits_by_path(store: Store, changes: list[Change], paths: list[str]) -> dict[str, list[Edit]]:
    edits = history.edits_of(store, *(change.id for change in changes))
    if paths:
        edits = [edit for edit in edits if _is_wanted(edit, paths)]
    edits += objects_deleted_since(store, edits, min(change.id for change in changes))
    by_path: dict[str, list[Edit]] = {}
    for edit in edits:
        by_path.setdefault(edit.path, []).append(edit)
    return by_path


def _save_what_is_there(store: Store, by_path: dict[str, list[Edit]]) -> None:
    """Even a file over the limit, if it stands where a saved one has to go."""
    calls.refresh(store, [], outermost(list(by_path)), SECONDS)
    for path, edits in by_path.items():
        before, after = edits[0].before, edits[-1].after
        if before and before.is_saved and after and not after.is_saved:
            save_pending(store, path, lambda size: size <= room(store))


def _is_wanted(edit: Edit, paths: list[str]) -> bool:
    """A path comes back with the folders that were deleted above it."""
    was_above = is_folder(edit.before) and not is_folder(edit.after)
    return any(is_within(edit.path, p) or (was_above and is_within(p, edit.path)) for p in paths)


def _plan_path(store: Store, plan: Plan, path: str, edits: list[Edit]) -> None:
    """Step back through the edits for as long as each one's result is what stands there."""
    now = target = known.version_at(store, path)
    for edit in reversed(edits):
        if git_files.is_same(store, path, target, edit.after):
            target = edit.before
        elif target is None and edit.after and is_folder(edit.before) != is_folder(edit.after):
            target = edit.before  # an undo was stopped between removing one and making the other
        elif target != edit.before:
            if not (git_files.only_grows(path) or _is_half_restored(target, edits[0].before)):
                plan.kept.add(path)
            elif is_folder(target):
                target = edits[0].before
            break
    last = edits[-1].after
    if now is None and edits[0].before is None and git_files.is_packed_as(store, path, last):
        plan.kept.add(path)
    elif now == edits[0].before:  # it is back already, whoever did that
        plan.kept.discard(path)
    elif target != now:
        plan.steps[path] = Edit(path, now, target)


def _is_half_restored(now: Version | None, original: Version | None) -> bool:
    return bool(
        original and is_folder(original) and now == Version("folder", original.mode | 0o700)
    )


def _keep_databases_whole(plan: Plan) -> None:
    """An old SQLite file beside a newer log of its own is corrupt."""
    for path, step in list(plan.steps.items()):
        name = _DATABASE_PART.sub("", path)
        parts = (name, f"{name}-wal", f"{name}-journal")
        is_newer = any(
            each in plan.kept or (each not in plan.steps and each != name and _has_bytes(each))
            for each in parts
            if each != path
        )
        if is_newer and not scope.is_in_git(path) and (step.before or path != name):
            del plan.steps[path]
            plan.kept.add(path)


def _has_bytes(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _find_moves(plan: Plan) -> None:
    """What is not saved is never deleted, overwritten or made up, but it can be renamed back."""
    spare = {
        step.before: path
        for path, step in plan.steps.items()
        if step.before and not step.before.is_saved and step.after is None
    }
    for path, (_, now, target, _) in list(plan.steps.items()):
        if target and not target.is_saved and now is None and target in spare:
            plan.moves[spare.pop(target)] = path
    moved = {*plan.moves, *plan.moves.values()}
    for path, (_, now, target, _) in list(plan.steps.items()):
        is_chmod = now and target and now.content == target.content
        if path in moved or is_chmod or all(each.is_saved for each in (now, target) if each):
            continue
        del plan.steps[path]
        if not (target is None and now and now.kind == "left-out"):
            plan.unsaved.add(path)


def _keep_what_is_in_the_way(store: Store, plan: Plan) -> None:
    """A folder stays while it holds something that stays, and nothing goes through a link."""
    for path in sorted(plan.steps, reverse=True):
        step = plan.steps[path]
        if is_folder(step.before) and not is_folder(step.after):
            inside = (f"{path}/{name}" for name in known.rows_in(store, path))
            if any(each not in plan.steps or plan.steps[each].after for each in inside):
                del plan.steps[path]
                if step.after:
                    plan.kept.add(path)
    is_usable: dict[str, bool] = {"/": True}

    def will_be_folder(path: str) -> bool:
        if path not in is_usable:
            step = plan.steps.get(path)
            is_other = os.path.islink(path) or (os.path.lexists(path) and not os.path.isdir(path))
            is_new = step is not None and not is_folder(step.before) and is_folder(step.after)
            is_usable[path] = will_be_folder(os.path.dirname(path)) and (
                is_new or not is_other or _is_under_new(plan, path)
            )
        return is_usable[path]

    for path, step in list(plan.steps.items()):
        if step.after and not will_be_folder(os.path.dirname(path)):
            del plan.steps[path]
            plan.kept.add(path)
    for source, target in list(plan.moves.items()):
        if target not in plan.steps:
            del plan.moves[source], plan.steps[source]


def _is_under_new(plan: Plan, path: str) -> bool:
    """What the disk shows there now lies behind a link that is about to go."""
    while (path := os.path.dirname(path)) != "/":
        if (step := plan.steps.get(path)) and not is_folder(step.before):
            return True
    return False
