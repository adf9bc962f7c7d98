"""The part of a plan that keeps a repository sound while some of its files go back."""

import os

from ledger_gate.base.projects import is_within
from ledger_gate.workspace import contents, git_files, history, known, scope
from ledger_gate.workspace.plan import Plan
from ledger_gate.workspace.store import Store
from ledger_gate.workspace.versions import Edit, Version, is_folder


def objects_deleted_since(store: Store, edits: list[Edit], first: int) -> list[Edit]:
    """A branch that comes back needs its commits, even if a later `git gc` removed them."""
    folders = {e.path.partition("/.git/")[0] for e in edits if e.before and "/.git/" in e.path}
    have = {edit.path for edit in edits}
    sql = (
        "SELECT path, before, after, change FROM edits WHERE after IS NULL"
        " AND path > ? AND path < ? AND id > (SELECT min(id) FROM edits WHERE change = ?)"
        " ORDER BY id"
    )
    return [
        edit
        for folder in map(os.fsencode, folders)
        for edit in map(
            history.edit_of, store.rows(sql, folder + b"/.git/", folder + b"/.git0", first)
        )
        if edit.path not in have and scope.repository_of_object(edit.path)
    ]


def keep_repositories_sound(store: Store, plan: Plan, by_path: dict[str, list[Edit]]) -> None:
    removed = []
    for path, step in list(plan.steps.items()):
        folder = os.path.dirname(path)
        is_made = folder in by_path and by_path[folder][0].before is None
        is_head = path.endswith("/HEAD") and step.after is None and is_made
        if not (
            is_head and any(f"{folder}/{name}" in by_path for name in ("objects", "commondir"))
        ):
            continue
        # The call made this repository. It goes whole, or stays whole if it was used since.
        if any(
            inner not in plan.steps and not is_folder(row.version)
            for inner, row in known.rows_under(store, folder)
        ):
            plan.steps = {p: each for p, each in plan.steps.items() if not is_within(p, folder)}
            plan.kept.add(folder)
            for pointer in git_files.lines_of(store, known.version_at(store, f"{folder}/gitdir")):
                plan.steps.pop(os.fsdecode(pointer.strip()), None)  # a worktree's `.git`
        else:
            removed.append(folder)
    for path, step in list(plan.steps.items()):
        is_in_removed = any(is_within(path, folder) for folder in removed)
        is_repair = step.after and (scope.repository_of_object(path) or git_files.is_chmod(step))
        if step.before and git_files.only_grows(path) and not (is_in_removed or is_repair):
            del plan.steps[path]
    for path in sorted(plan.kept):
        if scope.is_in_git(path) and path in by_path:
            _merge_refs(store, plan, path, by_path[path][0].before, by_path[path][-1].after)


def _merge_refs(
    store: Store, plan: Plan, path: str, before: Version | None, after: Version | None
) -> None:
    """Stashes share one file, and so do packed branches. Lost ones join those made since."""

    def write(target: str, lines: list[bytes]) -> None:
        now = known.version_at(store, target)
        content = contents.save_bytes(store, b"".join(lines))
        plan.steps[target] = Edit(target, now, Version("file", now.mode if now else 0o644, content))

    now = known.version_at(store, path)
    if path.endswith("/logs/refs/stash"):
        missing = git_files.dropped_stashes(store, before, now)
        lost = [each for each in git_files.dropped_stashes(store, before, after) if each in missing]
        top = path.removesuffix("/logs/refs/stash") + "/refs/stash"
        if lost:
            lines = git_files.linked(lost + git_files.lines_of(store, now))
            write(path, lines)
            write(top, [lines[-1].split()[1] + b"\n"])
            plan.kept -= {path, top}
    elif now is None and before and after and "/refs/" in path and "/logs/" not in path:
        if git_files.is_packed_as(store, path, after):  # `git gc` has moved it, and nothing else
            plan.steps[path] = Edit(path, None, before)
            plan.kept.discard(path)
    elif path.endswith("/packed-refs"):
        was, left, there = (git_files.packed_refs(store, each) for each in (before, after, now))
        for name in was.keys() - left.keys() - there.keys():
            loose = f"{os.path.dirname(path)}/{name}"
            if loose not in plan.steps and not os.path.lexists(loose):
                write(loose, [was[name] + b"\n"])
