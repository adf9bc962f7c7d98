"""Which project a path belongs to, found from the file system alone."""

import os
import stat
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from ledger_gate.base.paths import folders

# What makes a folder outside git a project.
_MARKERS = (
    ".hg",
    ".jj",
    ".svn",
    "CLAUDE.md",
    "CMakeLists.txt",
    "Cargo.toml",
    "Gemfile",
    "Makefile",
    "build.gradle",
    "build.gradle.kts",
    "composer.json",
    "go.mod",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "requirements.txt",
    "setup.py",
)
_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/private/tmp")
_LONGEST_PATH = 4096


class Project(NamedTuple):
    root: str  # the top of this work tree
    repo: str  # the same for all worktrees of one repository: the main one's root
    git_dir: str | None  # this work tree's git folder; None outside git


def find_project(path: str | Path) -> Project | None:
    """The project around `path`, which need not exist. A home folder is never one."""
    text = str(path)
    if not text.startswith(os.sep) or "\0" in text or len(text) > _LONGEST_PATH:
        return None
    real = os.path.realpath(text)
    for folder in _candidates(real):
        if os.access(f"{folder}/.git", os.F_OK):
            return _git_project(folder)
    for folder in reversed(list(_candidates(real))):
        if any(os.access(f"{folder}/{marker}", os.F_OK) for marker in _MARKERS):
            return Project(folder, folder, None)
    return None


def repo_of(folder: str) -> str:
    """What stands for a folder in approvals and records: its repository, else itself."""
    project = find_project(folder)
    return project.repo if project else folder


def project_or_folder(folder: str) -> str:
    return Repos().project_or_folder(folder)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_too_wide(folder: str) -> bool:
    """A home folder, one above it, or one that all programs share."""
    home = folders().user.home
    return folder in _too_wide(home) or is_within(str(home), folder)


def _candidates(folder: str) -> Iterator[str]:
    too_wide = _too_wide(folders().user.home)
    while folder and folder not in too_wide:
        yield folder
        folder = folder.rpartition(os.sep)[0]


@cache
def _too_wide(home: Path) -> frozenset[str]:
    return frozenset({os.sep, str(home.resolve()), str(home.resolve().parent), *_SHARED_FOLDERS})


def _git_project(root: str) -> Project:
    found = os.stat(f"{root}/.git")
    if stat.S_ISDIR(found.st_mode):
        return Project(root, root, f"{root}/.git")
    return _linked_project(root, found.st_ctime_ns)


@lru_cache(maxsize=256)
def _linked_project(root: str, _changed: int) -> Project:
    # In a worktree or a submodule .git is a file that points at the real folder.
    git_dir = _follow(f"{root}/.git", root) or f"{root}/.git"
    common = _follow(f"{git_dir}/commondir", git_dir) or git_dir
    return Project(root, common.removesuffix("/.git"), git_dir)


def _follow(pointer: str, base: str) -> str | None:
    if not os.path.isfile(pointer) or not os.access(pointer, os.R_OK):
        return None
    with open(pointer, "rb") as stream:
        target = os.fsdecode(stream.readline(_LONGEST_PATH)).removeprefix("gitdir:").strip()
    return None if "\0" in target else os.path.realpath(os.path.join(base, target))


class Repos:
    """The read-only view of files and git that a check is handed."""

    def __init__(self) -> None:
        self._found: dict[str, Project | None] = {}

    def project(self, path: str) -> Project | None:
        if path not in self._found:
            self._found[path] = find_project(path)
        return self._found[path]

    def project_or_folder(self, folder: str) -> str:
        """The top of the work tree around a folder, else the folder's real path."""
        if project := self.project(folder):
            return project.root
        return folder if "\0" in folder else os.path.realpath(folder)

    def git(self, root: str, *arguments: str, timeout: float = 1) -> bytes | None:
        from ledger_gate.base.git import run_git

        return run_git(root, *arguments, timeout=timeout)


def real_entry(path: str) -> str:
    """A link is meant itself, unless only its folder is one."""
    folder, name = os.path.split(os.path.normpath(path))
    return os.path.join(os.path.realpath(folder), name)
