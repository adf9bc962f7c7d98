"""Work that exists in one place only. Whatever cannot be shown to be safe counts as lost."""

import filecmp
import os
import re
import time
from collections.abc import Callable
from typing import NamedTuple

from ledger_gate.base.files import signature
from ledger_gate.base.projects import Project, is_within
from ledger_gate.effects.model import Command
from ledger_gate.effects.places import SECRET_PLACES
from ledger_gate.effects.shell import marks
from ledger_gate.effects.surroundings import Surroundings, TooManyFiles, start_of
from ledger_gate.guard.consequences.steps import CHANGED, Entry, Steps

_PRECIOUS = SECRET_PLACES | {"local-data"}
_REGENERATED = frozenset({"caches", "disposable"})
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all")
_MAIN_BRANCHES = ("main", "master", "trunk", "develop")
_LASTING_BRANCH = r"HEAD|prod.*|releases?\b.*|stable|staging|gh-pages"
_NEW_FOR_SECONDS = 8 * 3600
_SUBMODULE = re.compile(r"^[ \t]*path[ \t]*=[ \t]*(.*\S)", re.MULTILINE)


class Stakes(NamedTuple):
    """What decides whether one command of a call loses work."""

    around: Surroundings
    steps: Steps
    # Whether a file holds only this session's work, and undo has it. None if nobody keeps track.
    is_restorable: Callable[[str], bool | None]


def _status(
    stakes: Stakes, root: str, folder: str, paths: list[str], *, others: bool
) -> list[Entry] | None:
    others = others or stakes.steps.has_run(root, "add")
    shown = ("-unormal", "--ignored=matching") if others else ("-uno",)
    answer = stakes.around.git(folder, *_STATUS, *shown, "--", *paths)
    if answer is None:
        return None
    lines = os.fsdecode(answer).split("\0")[:-1]
    entries = [Entry(line[:2], f"{root}/{line[3:].rstrip('/')}") for line in lines]
    return stakes.steps.applied(root, entries)


def is_disposable(around: Surroundings, relative: str) -> bool:
    """Whether the path, or a folder on the way to it, is named like output or scratch."""
    return any(around.places.of(name) & _REGENERATED for name in relative.split("/"))


def holds_work(stakes: Stakes, path: str, is_output: bool) -> bool:
    """For a file or folder that git has no copy of."""
    around = stakes.around
    waiting = [(path, is_output, os.path.isdir(path) and not os.path.islink(path))]
    try:
        while waiting:
            path, is_output, is_folder = waiting.pop()
            places = around.places.of(os.path.basename(path))
            is_output = is_output or "disposable" in places
            if "caches" in places or (is_folder and os.path.exists(f"{path}/pyvenv.cfg")):
                continue
            if is_folder:
                inside = around.listing(path)
                waiting += [(e.path, is_output, e.is_dir(follow_symlinks=False)) for e in inside]
            elif (places & _PRECIOUS or not is_output) and not _has_copy(stakes, path):
                return True
    except TooManyFiles:
        return not is_output
    return False


def _has_copy(stakes: Stakes, path: str) -> bool:
    """Undo may have it. A worktree's `.env` is often a copy of the main one's."""
    if stakes.is_restorable(path):
        return True
    project = stakes.around.repos.project(path)
    if project is None or project.root == project.repo or not is_within(path, project.root):
        return False
    original = project.repo + path.removeprefix(project.root)
    return _is_same(path, original)


def _is_same(path: str, other: str) -> bool:
    try:
        return os.path.getsize(path) < 2**20 and filecmp.cmp(path, other, shallow=False)
    except OSError:
        return False


def removal_loses(stakes: Stakes, project: Project, path: str, is_named: bool) -> bool:
    """Whether removing an existing path loses work.

    Without undo's record, a new untracked file that is named counts as the agent's own scratch.
    """
    around, path = stakes.around, _as_on_disk(project, path)
    relative = os.path.relpath(path, project.root)
    is_folder = os.path.isdir(path)
    looks_disposable = is_disposable(around, relative)
    is_scratch = is_named and not is_folder and stakes.is_restorable(path) is None and _is_new(path)
    is_output = looks_disposable or is_scratch
    if any("caches" in around.places.of(name) for name in relative.split("/")):
        return False
    if project.git_dir is None:
        return holds_work(stakes, path, is_output)
    folder = path if is_folder else os.path.dirname(path)
    scope = [f":(literal){os.path.relpath(folder, project.root)}"]
    entries = _status(stakes, project.root, project.root, scope, others=True)
    if entries is None:
        return not looks_disposable or holds_work(stakes, path, is_output)
    for entry in entries:
        if is_within(path, entry.path):
            if entry.code[0] not in "?!":
                return _is_lost(stakes, entry, False)
            return holds_work(stakes, path, is_output if entry.code == "??" else looks_disposable)
        if is_within(entry.path, path) and _is_lost(stakes, entry, is_output):
            return True
    return is_folder and _has_changed_submodule(stakes, project.root, path)


def _as_on_disk(project: Project, path: str) -> str:
    """Where the disk ignores letter case, git still knows `src` and not `SRC`."""
    if not os.path.lexists(f"{project.root}/.GIT") or path == project.root:
        return path
    folder, name = os.path.split(path)
    folder = _as_on_disk(project, folder) if is_within(folder, project.root) else folder
    names = os.listdir(folder) if os.access(folder, os.R_OK) else []
    alike = (other for other in names if other.casefold() == name.casefold())
    return os.path.join(folder, name if name in names else next(alike, name))


def _is_new(path: str) -> bool:
    # The time of change, as a download or a copy may bring an old time of modification.
    seen = signature(path)
    return seen is None or time.time() - seen[0] / 1e9 < _NEW_FOR_SECONDS


def _is_lost(stakes: Stakes, entry: Entry, in_output: bool) -> bool:
    if entry.code[0] not in "?!":
        has_two_versions = CHANGED.issuperset(entry.code)  # undo vouches only for the one on disk
        return entry.is_changed and (has_two_versions or not stakes.is_restorable(entry.path))
    # Git lists an untracked file singly when it has tracked neighbours, so it is no build output.
    return holds_work(stakes, entry.path, in_output and entry.code == "!!")


def _has_changed_submodule(stakes: Stakes, root: str, within: str) -> bool:
    for name in _SUBMODULE.findall(start_of(f"{root}/.gitmodules") or ""):
        folder = os.path.normpath(f"{root}/{name}")
        if is_within(folder, within) and os.path.lexists(f"{folder}/.git"):
            entries = _status(stakes, folder, folder, [], others=True)
            if entries is None or any(_is_lost(stakes, entry, False) for entry in entries):
                return True
    return False


def git_loses(stakes: Stakes, command: Command, kind: str) -> bool:
    """Whether there is anything of this kind where a git command is aimed."""
    around = stakes.around
    is_visible = not command.remote and marks.is_known(command.cwd) and os.path.isdir(command.cwd)
    project = around.repos.project(command.cwd) if is_visible else None
    if kind == "commits" and command.has("--reset-branch"):
        return bool(project and project.git_dir and _reset_loses(stakes, command, project.root))
    if project is None or project.git_dir is None:
        is_missing = marks.is_known(command.cwd) and not (command.remote or is_visible)
        if (
            is_missing
            and command.operands[:1] != ["push"]
            and stakes.steps.makes_repository(command.cwd)
        ):
            return False
        return not (is_missing and kind == "ignored" and command.operands[:1] == ["worktree"])
    if kind == "commits":
        if command.operands[:1] == ["push"]:
            return not _deletes_merged_branches(around, command)
        is_moved = command.own_operands[:1] not in ([], ["HEAD"]) and command.operands[0] == "reset"
        return (is_moved and stakes.steps.has_run(project.root, "commit")) or _loses_commits(
            around, command
        )
    others = kind in ("untracked", "ignored")
    paths = command.paths if all(map(marks.is_known, command.paths)) else []
    if not command.paths and command.operands[:1] == ["clean"]:
        paths = ["."]
    entries = _status(stakes, project.root, command.cwd, paths, others=others)
    # A path that is not there proves nothing: the command may be meant for another folder.
    if entries == [] and not all(os.path.lexists(os.path.join(command.cwd, p)) for p in paths):
        entries = _status(stakes, project.root, command.cwd, [], others=others)
    if entries is None:
        return True
    if others:
        code = "??" if kind == "untracked" else "!!"
        return any(entry.code == code and _is_lost(stakes, entry, False) for entry in entries)
    if command.has("--recurse-submodules") and _has_changed_submodule(stakes, project.root, "/"):
        return True
    changed = (e for e in entries if (e.code[1] in CHANGED if kind == "edits" else e.is_changed))
    return any(_is_lost(stakes, entry, False) for entry in changed)


def _deletes_merged_branches(around: Surroundings, push: Command) -> bool:
    """Whether each branch that a push deletes is part of a main branch on that remote."""
    remote = f"refs/remotes/{''.join(push.own_operands[:1])}"
    mains = [f"{remote}/{name}" for name in _MAIN_BRANCHES]
    return all(
        name not in _MAIN_BRANCHES
        and not re.fullmatch(_LASTING_BRANCH, name)
        and around.git(push.cwd, "for-each-ref", f"--contains={remote}/{name}", *mains)
        for name in push.branches
    )


def _reset_loses(stakes: Stakes, command: Command, root: str) -> bool:
    """These commands mostly make a new branch, so one that cannot be looked at is taken for new."""
    branch, start = command.values("--reset-branch")
    steps = stakes.steps
    if not marks.is_known(branch):
        return False
    is_current = branch in steps.branches(command.cwd)
    if start == branch or (start == "HEAD" and is_current):
        return False
    if is_current and steps.has_run(root, "commit"):
        return True
    is_stale = start == "HEAD" and steps.has_run(root, "checkout", "switch")
    new_tip = [] if is_stale or not marks.is_known(start) else [f"^{start}"]
    others = (f"--exclude={branch}", "--branches", "--tags", "--remotes")
    revisions = ("--ignore-missing", f"refs/heads/{branch}", *new_tip, "--not", *others)
    return stakes.around.git(command.cwd, "rev-list", "-1", *revisions, "--") != b""


def _loses_commits(around: Surroundings, command: Command) -> bool:
    """Whether commits would be left on no remote and on no branch that stays."""
    names = command.own_operands
    if not all(map(marks.is_known, names)):
        return True
    if command.operands[:1] == ["reset"]:
        revisions = ["HEAD", *(f"^{name}" for name in names[:1] or ["HEAD"])]
    elif names == ["HEAD"]:  # the branch goes with its worktree
        others = (f"--exclude={around.branch(command.cwd)}", "--branches")
        revisions = ["HEAD", "--not", *others, "--not"]
    else:
        revisions = [*(f"refs/heads/{name}" for name in names), "^HEAD"]
    return around.git(command.cwd, "rev-list", "-1", *revisions, "--not", "--remotes", "--") != b""
