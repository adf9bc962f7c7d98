"""What an agent may search. The ledger's tools ask no permission, so they must not widen any."""

import os
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import filterfalse
from pathlib import Path

from ledger_gate.base.errors import Refusal
from ledger_gate.base.paths import expand_home, folders
from ledger_gate.base.projects import Project, find_project, is_within
from ledger_gate.clients import registry
from ledger_gate.clients.read_permissions import real_folders
from ledger_gate.config.settings import config
from ledger_gate.ledger.ignores import patterns_of
from ledger_gate.ledger.roots import Root, is_too_wide, open_root
from ledger_gate.ledger.scan import Scanner

working_folders: list[str] = []
"""The session's, as its client lists them over MCP. A process serves one session all its life."""


class Session:
    """An agent's session, known by the folder in which it started."""

    def __init__(self, folder: str) -> None:
        self.folder = os.path.realpath(folder)
        self._project = find_project(self.folder)
        self.top = self._project.root if self._project else self.folder
        self._permissions = registry.caller().read_permissions(self.folder, self._project)
        self._working = set(filterfalse(is_too_wide, real_folders(working_folders, self.folder)))

    def open_root(self, folder: str) -> Root:
        root, is_ignored = open_root(folder), False
        for base in self._bases(root):
            if base == root.path:
                return root
            if is_within(root.path, base):
                scanner = _scanner(base, config().ledger.max_files)
                if scanner.enters(os.path.relpath(root.path, base)):
                    return root
                is_ignored = True
        if is_ignored:
            raise Refusal(
                "ignored-folder",
                f"{root.path} is an ignored folder, which the ledger does not read.",
            )
        raise Refusal(
            "outside-roots",
            f"{root.path} is outside this session's project ({self.top}) and its worktrees. "
            "The user can list it under ledger.roots in config.json.",
        )

    def denied_reads(self, root: Root) -> Callable[[str], bool]:
        """Whether the client would stop the agent, or ask the user, for an absolute path."""
        twins = set()
        if root.project and self._is_worktree(root.project):
            twins = {self.top, root.project.repo} - {root.top}
        rules = {
            _rule(*denial) for denial in self._permissions.denials(self._places_moved_to(root))
        }
        if not rules:
            return lambda _path: False

        def is_denied(path: str) -> bool:
            # A rule about the project's files holds for their copies in a worktree.
            names = [path, *(twin + path.removeprefix(root.top) for twin in twins)]
            return any(rule(name) for rule in rules for name in names)

        return is_denied

    def _places_moved_to(self, root: Root) -> set[str]:
        """Where else the session may be by now, if it searches this root."""
        inside = (one for one in map(str, Path(root.path).parents) if is_within(one, root.top))
        listed = (one for one in self._working if is_within(root.path, one))
        return {root.path, *inside, *listed} - {self.folder, self.top}

    def _bases(self, root: Root) -> Iterator[str]:
        """The folders in which a root may lie, the likeliest first."""
        if is_within(root.path, self.top) and not is_too_wide(self.top):
            yield self.top
        project = root.project
        if project and (self._is_worktree(project) or self._is_below_home_session(project)):
            yield project.root
        yield from real_folders(config().ledger.roots, self.folder)
        yield from self._permissions.added_folders()
        yield from self._working - self._permissions.claimed_folders(self._working) - {self.folder}

    def _is_worktree(self, project: Project) -> bool:
        """A folder can claim any repository, so the repository must name the folder too."""
        if self._project is None or project.repo != self._project.repo or not project.git_dir:
            return False
        if project.root == project.repo:
            return True
        pointer = Path(project.git_dir, "gitdir")
        if not is_within(project.git_dir, project.repo) or not pointer.is_file():
            return False
        named = os.path.join(project.git_dir, os.fsdecode(pointer.read_bytes()).strip())
        return os.path.realpath(named) == f"{project.root}/.git"

    def _is_below_home_session(self, project: Project) -> bool:
        """A session in the home folder has no project, and works on the ones in plain sight."""
        is_at_home = self.folder == os.path.realpath(folders().user.home)
        is_hidden = "/." in project.root.removeprefix(self.folder)
        return is_at_home and is_within(project.root, self.folder) and not is_hidden


def agent_session() -> str | None:
    """The session's folder if an agent runs this command, which the client marks; else None."""
    client = registry.caller()
    if not client.is_agents_shell():
        return None
    client.note_process()
    return registry.session_folder()


def absolute(folder: str, start: str) -> str:
    return os.path.join(start, expand_home(folder))


@lru_cache(maxsize=8)
def _scanner(folder: str, max_files: int) -> Scanner:
    return Scanner(Root(folder, find_project(folder)), max_files)


@lru_cache(maxsize=1024)
def _rule(base: str, pattern: str) -> Callable[[str], bool]:
    # Paths here have their links resolved, so the fixed start of a pattern is resolved too.
    fixed = re.match(r"(?:/[^/*?\[\\]+)*(?=/|$)", pattern) if pattern.startswith("/") else None
    start = fixed[0] if fixed else ""
    rest = pattern.removeprefix(start)
    folder = os.path.realpath(base.rstrip("/") + start or "/").lower().rstrip("/")
    if start and not rest.strip("/"):
        return lambda path: is_within(path.lower(), folder)
    patterns = patterns_of(re.sub("^#", r"\\#", rest), ignores_case=True)  # a rule is no comment
    return lambda path: (
        is_within(path.lower(), folder or "/") and patterns.covers(path.lower()[len(folder) + 1 :])
    )
