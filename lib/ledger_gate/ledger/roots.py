"""A folder to search, and where its index is kept."""

import hashlib
import os
import re
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from governed_agents.secrets import REVISION
from ledger_gate.base.errors import Refusal
from ledger_gate.base.paths import folders
from ledger_gate.base.projects import Project, find_project, is_within

_LAYOUT = 10  # raise it when an index stores something else
FORMAT = _LAYOUT + REVISION
"""Part of every file name here. An index is a cache, so a new format builds new files."""

UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMAT_IN_NAME = re.compile(r"-v(\d+)\.")
_KEPT_SECONDS = 30 * 86_400


class Root(NamedTuple):
    path: str
    project: Project | None

    @property
    def index_file(self) -> Path:
        """The same for the same folder of every worktree of a repository."""
        project = self.project
        shared = project.repo + self.path.removeprefix(project.root) if project else self.path
        return cache_file(shared, "sqlite")

    @property
    def top(self) -> str:
        return self.project.root if self.project else self.path

    def own_file(self, suffix: str) -> Path:
        return cache_file(self.path, suffix)


def open_root(folder: str | Path) -> Root:
    if "\0" in str(folder) or not os.path.isdir(path := os.path.realpath(folder)):
        raise Refusal("not-found", f"{folder} is not a folder.")
    if is_too_wide(path):
        raise Refusal(
            "home-folder",
            f"{path} is a home folder or lies above one, so it is not indexed. "
            "Pass a project's folder as the root.",
        )
    if UNPRINTABLE.search(path):
        raise Refusal(
            "unprintable-name",
            f"{path!a} has unprintable characters in its name, so it is not indexed.",
        )
    return Root(path, find_project(path))


def is_too_wide(path: str) -> bool:
    return is_within(_resolved(folders().user.home), path)


@cache
def _resolved(home: Path) -> str:
    return os.path.realpath(home)


def index_folder() -> Path:
    return folders().cache / "indexes"


def cache_file(name: str, suffix: str) -> Path:
    key = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:20]
    return index_folder() / f"{key}-v{FORMAT}.{suffix}"


def purge_older_formats() -> None:
    """Removes every project's outdated index, which may hold secrets that are masked today."""
    for file in index_folder().glob("*"):
        if (named := _FORMAT_IN_NAME.search(file.name)) and int(named[1]) < FORMAT:
            with suppress(OSError):
                file.unlink()


def prune_cache() -> None:
    """Removes indexes and marks that have not been written for a long time."""
    for file in index_folder().glob("*"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                file.unlink()
