"""The `Read` rules and added folders of a session, from all of the client's settings and flags."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ledger_gate.base.paths import folders
from ledger_gate.base.projects import Project
from ledger_gate.clients.claude.grants import flag_folders, flag_settings
from ledger_gate.clients.claude.managed_sources import managed_sources
from ledger_gate.clients.claude.settings import SettingsFile, all_settings, project_settings
from ledger_gate.clients.read_permissions import ReadDenial, ReadPermissions, real_folders

_USER_SCOPES = ("user", "managed")
_PROJECT_SCOPES = ("project", "local")
_READ_RULE = re.compile(r"\s*(?:Read|\*)(?:\((.*)\))?\s*", re.DOTALL)


class ReadRules(ReadPermissions):
    def __init__(self, folder: str, project: Project | None) -> None:
        self._folder = folder
        self._top = project.root if project else folder
        main_worktree = [project.repo] if project else []
        self._flags = flag_settings([folder, *main_worktree])
        self._settings = [*all_settings(folder), *self._flags]
        # An agent's command knows only its working directory. The session may have begun above
        # it, or in the main worktree, whose local settings no other worktree has.
        for other in (*map(str, Path(folder).parents), *main_worktree):
            if other != folder and os.access(f"{other}/.claude", os.F_OK):
                self._settings += project_settings(other)

    def added_folders(self) -> Iterator[str]:
        yield from real_folders(flag_folders(), self._folder)
        yield from _added_by(self._settings, _USER_SCOPES, self._folder)

    def claimed_folders(self, working_folders: set[str]) -> set[str]:
        claimed = set(_added_by(self._settings, _PROJECT_SCOPES, self._folder))
        for folder in working_folders:
            claimed.update(_added_by(project_settings(folder), _PROJECT_SCOPES, folder))
        return claimed

    def denials(self, moved_to: set[str]) -> Iterator[ReadDenial]:
        files = [*self._settings, *managed_sources()]
        for folder in moved_to:
            files += project_settings(folder)
        for file in files:
            entries = [*file.permissions("deny"), *file.permissions("ask")]
            for rule in filter(None, map(_READ_RULE.fullmatch, entries)):
                yield from self._anchored((rule[1] or "").strip(), file, moved_to)

    def _anchored(self, pattern: str, file: SettingsFile, moved_to: set[str]) -> list[ReadDenial]:
        """The folders that a rule may be counted from. Where versions differ, every one counts."""
        if pattern in ("", "*"):
            return [ReadDenial("/", "*")]
        if pattern.startswith("//"):
            return [ReadDenial("/", pattern[1:])]
        if pattern.startswith("~/"):
            return [ReadDenial(str(folders().user.home), pattern[1:])]
        bases = {self._folder, self._top}
        if file.scope in _PROJECT_SCOPES:
            bases.add(str(file.path.parent.parent))
        if follows_session := file.scope in _USER_SCOPES or file in self._flags:
            bases |= moved_to
        if pattern.startswith("/"):
            return [ReadDenial(base, pattern) for base in {*bases, str(file.path.parent), "/"}]
        pattern = pattern.removeprefix("./")
        if pattern.startswith("../"):
            return [ReadDenial("/", os.path.normpath(f"{base}/{pattern}")) for base in bases]
        # The session may have moved to any folder below, and its rules with it.
        if follows_session or re.fullmatch(r"[^/]+/\*\*", pattern):
            pattern = f"**/{pattern}"
        return [ReadDenial(base, pattern) for base in bases]


def _added_by(files: Iterable[SettingsFile], scopes: tuple[str, ...], start: str) -> Iterator[str]:
    for file in files:
        if file.scope in scopes:
            yield from real_folders(file.permissions("additionalDirectories"), start)
