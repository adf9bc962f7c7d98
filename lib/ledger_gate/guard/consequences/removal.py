"""What a removal would cost, from the worst to nothing."""

import contextlib
import os
import re
from fnmatch import fnmatchcase
from typing import Literal

from msgspec.structs import replace

from ledger_gate.base.projects import Project, is_within
from ledger_gate.base.scratch import temp_folders
from ledger_gate.effects.model import Effect
from ledger_gate.effects.places import has_wildcard
from ledger_gate.effects.shell import marks
from ledger_gate.effects.surroundings import HOMES, Surroundings, TooManyFiles
from ledger_gate.guard.consequences.work import Stakes, holds_work, is_disposable, removal_loses

Loss = Literal["system", "project", "history", "work", "outside", "unknown", "nothing"]

_VITAL = re.compile(
    r"(?i)/|(?:/private)?/(?:bin|boot|dev|etc|home|lib\w*|opt|proc|root|sbin|srv|sys|usr|var|mnt"
    r"|users|system|library|applications|volumes|private|c)|/(?:home|users|c/users)/[^/]+"
    r"|/usr/(?:s?bin|lib\w*|local|share|include)|/var/lib|/c/(?:windows|users|program files)"
)
_EVERYTHING = frozenset({"*", "**", ".*", "?*", "*.*", ".[!.]*", ".[^.]*", ".??*", "..?*", ""})


def loss_of(stakes: Stakes, action: Effect) -> Loss:
    around = stakes.around
    if action.replaces and not action.command.remote and os.path.isfile(action.path):
        action = replace(action, path=around.real(action.path))  # writing goes through a link
    if not marks.is_known(action.path[:1]):
        return _of_unknown(around, action)
    return _Removal(stakes, action).loss()


def _of_unknown(around: Surroundings, action: Effect) -> Loss:
    name = os.path.basename(action.path.rstrip("/"))
    if ".." not in action.path and is_disposable(around, action.path):
        return "nothing"
    is_a_list = marks.is_all_unknown(name) and name != marks.INHERITED
    is_one_file = not (action.recursive or has_wildcard(name) or is_a_list)
    return "nothing" if is_one_file else "unknown"


class _Removal:
    """The path is split into a literal `base` and the `pattern` below it, which may be empty."""

    def __init__(self, stakes: Stakes, action: Effect) -> None:
        self.stakes, self.around, self.action = stakes, stakes.around, action
        self.is_local = not action.command.remote
        path = action.path
        is_literal = marks.is_known(path) and (
            not has_wildcard(path) or (self.is_local and os.path.lexists(path))
        )
        segments = (path if is_literal else os.path.normpath(path)).split("/")
        cut = len(segments) if is_literal else _first_wildcard(segments)
        self.pattern = segments[cut:]
        self.base = self._resolved("/".join(segments[:cut]) or "/")
        self.path = "/".join([self.base, *self.pattern])
        self.is_sweeping = action.recursive or bool(self.pattern)
        self.is_whole = self.is_sweeping and _EVERYTHING.issuperset(self.pattern)

    def _resolved(self, base: str) -> str:
        """Removing a link removes only the link, unless the path goes through it."""
        folder, _, name = re.sub(r"//+", "/", base).rpartition("/")
        if not self.is_local:
            return os.path.normpath(f"{folder}/{name}")
        if self.pattern or name in ("", ".", ".."):
            return self.around.real(f"{folder}/{name}")
        return os.path.join(self.around.real(folder or "/"), name)

    def loss(self) -> Loss:
        around, base = self.around, self.base
        is_vital = _VITAL.fullmatch(base) or around.is_home(base)
        if (is_vital and self.is_whole) or (base == "/" and self._picks_top_folders()):
            return "system"
        if self.is_local and self._takes(around.root):
            return "project"
        project = around.repos.project(base) if self.is_local else None
        is_session = (
            self.is_local and is_within(base, around.root) and not self._is_wide(around.root)
        )
        if project is None and is_session:
            project = Project(around.root, around.root, None)
        if not is_session and self._is_temporary():
            return self._in_project(project) if project and project.git_dir else self._in_scratch()
        if (
            project is None
            or not is_within(base, project.root)
            or not (project.git_dir or is_session)
        ):
            is_safe = self._is_cache() or self._is_other_output() or self._is_own_file()
            return "nothing" if is_safe else "outside"
        if self._takes(project.root):
            return "project"
        return "history" if self._is_history(project) else self._in_project(project)

    def _in_scratch(self) -> Loss:
        """A temp folder may hold a checkout with work in it, a few levels down."""
        if not (self.is_local and self.action.recursive and marks.is_known(self.action.path)):
            return "nothing"
        top = self.path.removesuffix("/**/*")
        with contextlib.suppress(TooManyFiles):
            for depth in range(3) if "**" not in top else ():
                for marker in self.around.matching(f"{top}{'/*' * depth}/.git"):
                    project = self.around.repos.project(marker) if os.path.lexists(marker) else None
                    if project and removal_loses(self.stakes, project, project.root, False):
                        return "work"
        return "nothing"

    def _picks_top_folders(self) -> bool:
        return self.action.recursive and len(self.pattern) == 1 and self.pattern != ["**"]

    def _is_wide(self, folder: str) -> bool:
        is_home = self.around.is_home(folder)
        return is_home or folder in temp_folders() or bool(_VITAL.fullmatch(folder))

    def _takes(self, root: str) -> bool:
        """Whether all of a folder would go."""
        if not self.is_sweeping or not is_within(root, self.base) or self._is_wide(root):
            return False
        below = root[len(self.base) :].strip("/").split("/")
        if self.is_whole or not self.action.recursive or below == [""]:
            return self.is_whole and self.base not in temp_folders()
        is_deep = len(self.pattern) <= len(below) and "**" not in self.pattern
        return is_deep and all(map(fnmatchcase, below, self.pattern))

    def _is_temporary(self) -> bool:
        around, base = self.around, self.base
        temp = next((folder for folder in temp_folders() if is_within(base, folder)), None)
        if temp is None or (base == temp and (self.is_whole or not self.pattern)):
            return False
        # A home or a project may itself be in a temp folder, and its neighbours are no scratch.
        home = around.real(around.home)
        if is_within(base, home) and not is_within(temp, home):
            return False
        cwd = around.real(self.action.command.cwd)
        is_beside = is_within(cwd, around.root) or cwd == os.path.dirname(around.root)
        is_relative = not self.action.written.startswith("/")
        return not (is_relative and is_beside and cwd != temp)

    def _is_cache(self) -> bool:
        path = self.path
        is_own_file = not self.is_sweeping and is_within(path, self.around.real(self.around.home))
        if (is_own_file or not self.is_local) and is_disposable(
            self.around, os.path.basename(path)
        ):
            return True
        names = (path, *path.split("/"))
        return any("caches" in self.around.places.of(name) for name in names)

    def _is_own_file(self) -> bool:
        if not self.is_local or self.pattern:
            return False
        if os.path.isfile(self.base):
            return bool(self.stakes.is_restorable(self.base))
        return self.stakes.steps.makes(self.base)

    def _is_other_output(self) -> bool:
        """The `dist` of another of the user's folders. Elsewhere it may be a deployment."""
        around, (folder, name) = self.around, os.path.split(self.base)
        is_in_home = any(is_within(folder, top) for top in (around.real(around.home), *HOMES))
        if self.is_local and is_in_home and not self._is_wide(folder):
            is_output = "build-output" in around.places.of(name)
            return is_output and not holds_work(self.stakes, self.base, is_output)
        return False

    def _is_history(self, project: Project) -> bool:
        path = self.path[len(project.root) :]
        if path.endswith(".lock") or "/node_modules/" in path:
            return False
        return ".git" in path.split("/") or (
            len(self.pattern) == 1
            and self.pattern[0][0] == "."
            and fnmatchcase(".git", self.pattern[0])
        )

    def _in_project(self, project: Project) -> Loss:
        around = self.around
        if not os.path.lexists(self.base) or os.path.islink(self.base):
            return "nothing"
        if not self.pattern and not self.action.recursive and os.path.isdir(self.base):
            return "nothing"
        if self.is_whole or not self.pattern:
            is_named = not self.pattern
            return "work" if removal_loses(self.stakes, project, self.base, is_named) else "nothing"
        if "**" in self.pattern:
            relative = os.path.relpath(self.path, project.root)
            return "nothing" if is_disposable(around, relative) else "unknown"
        try:
            paths = around.matching(self.path)
        except TooManyFiles:
            return "unknown"
        paths = [path for path in paths if self.action.recursive or not os.path.isdir(path)]
        is_lost = any(removal_loses(self.stakes, project, path, is_named=False) for path in paths)
        return "work" if is_lost else "nothing"


def _first_wildcard(segments: list[str]) -> int:
    wild = (n for n, name in enumerate(segments) if has_wildcard(name) or not marks.is_known(name))
    return next(wild, len(segments))
