"""Work that exists in one place only. Whatever cannot be shown to be safe counts as lost."""

import os
import re
import time
from typing import NamedTuple

from ledger_gate.base.files import signature
from ledger_gate.base.projects import Project, is_within
from ledger_gate.effects.model import Command
from ledger_gate.effects.places import SECRET_PLACES
from ledger_gate.effects.shell import marks
from ledger_gate.effects.surroundings import Surroundings, TooManyFiles, start_of

_PRECIOUS = SECRET_PLACES | {"local-data"}
_REGENERATED = frozenset({"caches", "disposable"})
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all")
_CHANGED = frozenset("MATU")
_NEW_FOR_SECONDS = 8 * 3600
_SUBMODULE = re.compile(r"^[ \t]*path[ \t]*=[ \t]*(.*\S)", re.MULTILINE)


class Entry(NamedTuple):
    code: str  # git's two letters: the index, then the work tree
    path: str

    @property
    def is_changed(self) -> bool:
        return not _CHANGED.isdisjoint(self.code)


def _status(
    around: Surroundings, root: str, folder: str, paths: list[str], *, others: bool
) -> list[Entry] | None:
    shown = ("-unormal", "--ignored=matching") if others else ("-uno",)
    answer = around.git(folder, *_STATUS, *shown, "--", *paths)
    if answer is None:
        return None
    lines = os.fsdecode(answer).split("\0")[:-1]
    return [Entry(line[:2], f"{root}/{line[3:].rstrip('/')}") for line in lines]


def is_disposable(around: Surroundings, relative: str) -> bool:
    """Whether the path, or a folder on the way to it, is named like output or scratch."""
    return any(around.places.of(name) & _REGENERATED for name in relative.split("/"))


def holds_work(around: Surroundings, path: str, is_output: bool) -> bool:
    """For a file or folder that git has no copy of."""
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
            elif places & _PRECIOUS or not is_output:
                return True
    except TooManyFiles:
        return not is_output
    return False


def removal_loses(around: Surroundings, project: Project, path: str, is_named: bool) -> bool:
    """Whether removing an existing path loses work.

    A new untracked file that is removed by name is nearly always the agent's own scratch.
    """
    relative = os.path.relpath(path, project.root)
    is_folder = os.path.isdir(path)
    looks_disposable = is_disposable(around, relative)
    is_output = looks_disposable or (is_named and not is_folder and _is_new(path))
    if any("caches" in around.places.of(name) for name in relative.split("/")):
        return False
    if project.git_dir is None:
        return holds_work(around, path, is_output)
    folder = path if is_folder else os.path.dirname(path)
    scope = [f":(literal){os.path.relpath(folder, project.root)}"]
    entries = _status(around, project.root, project.root, scope, others=True)
    if entries is None:
        return not looks_disposable or holds_work(around, path, is_output)
    for entry in entries:
        if is_within(path, entry.path):
            return entry.is_changed or (
                entry.code[0] in "?!" and holds_work(around, path, is_output)
            )
        if is_within(entry.path, path) and _is_lost(around, entry, is_output):
            return True
    return is_folder and _has_changed_submodule(around, project.root, path)


def _is_new(path: str) -> bool:
    # The time of change, as a download or a copy may bring an old time of modification.
    seen = signature(path)
    return seen is None or time.time() - seen[0] / 1e9 < _NEW_FOR_SECONDS


def _is_lost(around: Surroundings, entry: Entry, in_output: bool) -> bool:
    if entry.code[0] not in "?!":
        return entry.is_changed
    # Git lists an untracked file singly when it has tracked neighbours, so it is no build output.
    return holds_work(around, entry.path, in_output and entry.code == "!!")


def _has_changed_submodule(around: Surroundings, root: str, within: str) -> bool:
    for name in _SUBMODULE.findall(start_of(f"{root}/.gitmodules") or ""):
        folder = os.path.normpath(f"{root}/{name}")
        if is_within(folder, within) and os.path.lexists(f"{folder}/.git"):
            entries = _status(around, folder, folder, [], others=True)
            if entries is None or any(_is_lost(around, entry, False) for entry in entries):
                return True
    return False


def git_loses(around: Surroundings, command: Command, kind: str) -> bool:
    """Whether there is anything of this kind where a git command is aimed."""
    is_visible = not command.remote and marks.is_known(command.cwd) and os.path.isdir(command.cwd)
    project = around.repos.project(command.cwd) if is_visible else None
    if project is None or project.git_dir is None:
        return True
    if kind == "commits":
        return _loses_commits(around, command)
    others = kind in ("untracked", "ignored")
    paths = command.paths if all(map(marks.is_known, command.paths)) else []
    if not command.paths and command.operands[:1] == ["clean"]:
        paths = ["."]
    entries = _status(around, project.root, command.cwd, paths, others=others)
    # A path that is not there proves nothing: the command may be meant for another folder.
    if entries == [] and not all(os.path.lexists(os.path.join(command.cwd, p)) for p in paths):
        entries = _status(around, project.root, command.cwd, [], others=others)
    if entries is None:
        return True
    if others:
        code = "??" if kind == "untracked" else "!!"
        return any(entry.code == code and _is_lost(around, entry, False) for entry in entries)
    if command.has("--recurse-submodules") and _has_changed_submodule(around, project.root, "/"):
        return True
    return any(e.code[1] in _CHANGED if kind == "edits" else e.is_changed for e in entries)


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
