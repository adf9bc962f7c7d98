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
from ledger_gate.clients.claude.grants import flag_folders, flag_settings, note_client, noted_roots
from ledger_gate.clients.claude.managed_sources import managed_sources
from ledger_gate.clients.claude.names import started_by_agent
from ledger_gate.clients.claude.settings import (
    SettingsFile,
    all_settings,
    project_settings,
    section,
)
from ledger_gate.config.settings import config
from ledger_gate.ledger.ignores import patterns_of
from ledger_gate.ledger.roots import Root, is_too_wide, open_root
from ledger_gate.ledger.scan import Scanner

_USER_SCOPES = ("user", "managed")
_PROJECT_SCOPES = ("project", "local")
_READ_RULE = re.compile(r"\s*(?:Read|\*)(?:\((.*)\))?\s*", re.DOTALL)


class Session:
    """An agent's session, known by the folder in which it started."""

    def __init__(self, folder: str) -> None:
        self.folder = os.path.realpath(folder)
        self._project = find_project(self.folder)
        self.top = self._project.root if self._project else self.folder
        main_worktree = [self._project.repo] if self._project else []
        self._flags = flag_settings([self.folder, *main_worktree])
        self._settings = [*all_settings(self.folder), *self._flags]
        # An agent's command knows only its working directory. The session may have begun above
        # it, or in the main worktree, whose local settings no other worktree has.
        for other in (*_folders_above(self.folder), *main_worktree):
            if other != self.folder and os.access(f"{other}/.claude", os.F_OK):
                self._settings += project_settings(other)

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
        """Whether a `Read` rule would stop the agent, or ask the user, for an absolute path."""
        files, twins = [*self._settings, *managed_sources()], set()
        for folder in self._places_moved_to(root):
            files += project_settings(folder)
        if root.project and self._is_worktree(root.project):
            twins = {self.top, root.project.repo} - {root.top}
        rules = {rule for file in files for rule in self._read_rules(file, root)}
        if not rules:
            return lambda _path: False

        def is_denied(path: str) -> bool:
            # A rule about the project's files holds for their copies in a worktree.
            names = [path, *(twin + path.removeprefix(root.top) for twin in twins)]
            return any(rule(name) for rule in rules for name in names)

        return is_denied

    def _places_moved_to(self, root: Root) -> set[str]:
        """Where else the session may be by now, if it searches this root."""
        inside = (one for one in _folders_above(root.path) if is_within(one, root.top))
        listed = (one for one in _resolved(noted_roots(), self.folder) if is_within(root.path, one))
        return {root.path, *inside, *filterfalse(is_too_wide, listed)} - {self.folder, self.top}

    def _read_rules(self, file: SettingsFile, root: Root) -> list[Callable[[str], bool]]:
        entries = [*_strings(file, "deny"), *_strings(file, "ask")]
        matches = filter(None, map(_READ_RULE.fullmatch, entries))
        return [
            _rule(base, pattern)
            for match in matches
            for base, pattern in self._anchored((match[1] or "").strip(), file, root)
        ]

    def _anchored(self, pattern: str, file: SettingsFile, root: Root) -> list[tuple[str, str]]:
        """The folders that a rule may be counted from. Where clients differ, every one counts."""
        if pattern in ("", "*"):
            return [("/", "*")]
        if pattern.startswith("//"):
            return [("/", pattern[1:])]
        if pattern.startswith("~/"):
            return [(str(folders().client.home), pattern[1:])]
        bases = {self.folder, self.top}
        if file.scope in _PROJECT_SCOPES:
            bases.add(str(file.path.parent.parent))
        if follows_session := file.scope in _USER_SCOPES or file in self._flags:
            bases |= self._places_moved_to(root)
        if pattern.startswith("/"):
            return [(base, pattern) for base in {*bases, str(file.path.parent), "/"}]
        pattern = pattern.removeprefix("./")
        if pattern.startswith("../"):
            return [("/", os.path.normpath(f"{base}/{pattern}")) for base in bases]
        # The session may have moved to any folder below, and its rules with it.
        if follows_session or re.fullmatch(r"[^/]+/\*\*", pattern):
            pattern = f"**/{pattern}"
        return [(base, pattern) for base in bases]

    def _bases(self, root: Root) -> Iterator[str]:
        """The folders in which a root may lie, the likeliest first."""
        if is_within(root.path, self.top) and not is_too_wide(self.top):
            yield self.top
        project = root.project
        if project and (self._is_worktree(project) or self._is_below_home_session(project)):
            yield project.root
        listed = [*config().ledger.roots, *flag_folders()]
        listed.sort(key=lambda folder: not is_within(root.path, folder))
        yield from _resolved(listed, self.folder)
        yield from _added_by(self._settings, _USER_SCOPES, self.folder)
        yield from self._client_roots()

    def _client_roots(self) -> set[str]:
        """Without a home folder, and those that a repository's settings add."""
        roots = set(filterfalse(is_too_wide, _resolved(noted_roots(), self.folder)))
        claimed = set(_added_by(self._settings, _PROJECT_SCOPES, self.folder))
        for folder in roots:
            claimed.update(_added_by(project_settings(folder), _PROJECT_SCOPES, folder))
        return roots - claimed - {self.folder}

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
        is_at_home = self.folder == os.path.realpath(folders().client.home)
        is_hidden = "/." in project.root.removeprefix(self.folder)
        return is_at_home and is_within(project.root, self.folder) and not is_hidden


def agent_session() -> str | None:
    """The session's folder if an agent runs this command, which the client marks; else None."""
    if not started_by_agent():
        return None
    if (client := os.environ.get("CLAUDE_PID", "")).isdecimal():
        note_client(int(client))
    return os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()


def absolute(folder: str, start: str) -> str:
    return os.path.join(start, expand_home(folder))


@lru_cache(maxsize=8)
def _folders_above(folder: str) -> tuple[str, ...]:
    return tuple(map(str, Path(folder).parents))


@lru_cache(maxsize=8)
def _scanner(folder: str, max_files: int) -> Scanner:
    return Scanner(Root(folder, find_project(folder)), max_files)


def _resolved(listed: list[str], start: str) -> Iterator[str]:
    return (os.path.realpath(absolute(folder, start)) for folder in listed if "\0" not in folder)


def _added_by(files: list[SettingsFile], scopes: tuple[str, ...], start: str) -> Iterator[str]:
    for file in files:
        if file.scope in scopes:
            yield from _resolved(_strings(file, "additionalDirectories"), start)


def _strings(file: SettingsFile, key: str) -> list[str]:
    value = section(file.content, "permissions").get(key)
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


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
