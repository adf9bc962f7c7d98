"""Which files a restore point holds."""

import os
import re

from ledger_gate.base.git import run_git
from ledger_gate.base.paths import folders
from ledger_gate.base.projects import find_project, is_too_wide, is_within

DRAFT = ".ledger-gate-undo.tmp"
# These come and go as a side effect of any work, so they are not even mentioned.
_UNSEEN = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", DRAFT})
_DEPENDENCIES = frozenset(
    {"node_modules", "bower_components", ".pnpm-store", ".tox", ".nox", ".next", ".nuxt"}
    | {".svelte-kit", ".turbo", ".parcel-cache", ".dart_tool", ".zig-cache", ".stack-work"}
)
_MARKS_OF_TOOLS = ("pyvenv.cfg", "CACHEDIR.TAG", "conda-meta")
# Source folders have these names too, so they are left out only where git ignores them.
_USUALLY_BUILT = frozenset(
    {"build", "_build", ".build", "dist", "target", "obj", "vendor", "Pods", "DerivedData"}
    | {".venv", "venv", ".gradle", ".cache", "coverage", "htmlcov", "zig-out", ".angular"}
)
_NOT_URGENT = _UNSEEN | _DEPENDENCIES | {"site-packages"}
_SYSTEM = ("/dev", "/proc", "/sys")
_GIT_OBJECT = re.compile(
    r"(.*?)/(?:objects/(?:[0-9a-f]{2}/[0-9a-f]{38,62}|pack/\w+-[0-9a-f]{40,64}\.\w+)"
    r"|lfs/objects/\w\w/\w\w/[0-9a-f]{64})",
    re.DOTALL,
)


def may_hold(path: str) -> bool:
    """Not a home folder or one as wide, and nothing of the system's or our own."""
    return not (is_too_wide(path) or any(is_within(path, each) for each in _closed()))


def may_hold_on_a_guess(path: str) -> bool:
    """For what a call only might write: the user's own, but not their keys, settings and caches."""
    is_hidden = path.startswith(f"{os.path.realpath(folders().user.home)}/.")
    try:
        return not is_hidden and may_hold(path) and os.lstat(path).st_uid == os.geteuid()
    except (OSError, ValueError):
        return False


def is_unseen(path: str, name: str) -> bool:
    return name in _UNSEEN or (name.endswith(".lock") and is_in_git(path))


def is_left_out(folder: str) -> bool:
    if is_in_git(folder):
        return False
    parent, name = os.path.split(folder)
    if name in _DEPENDENCIES or (name == "ledger-gate" and not may_hold(folder)):
        return True
    if any(os.access(f"{folder}/{mark}", os.F_OK) for mark in _MARKS_OF_TOOLS):
        return not os.access(f"{folder}/.git", os.F_OK)  # `python -m venv .` marks a project
    if name not in _USUALLY_BUILT or not ((project := find_project(parent)) and project.git_dir):
        return False
    return run_git(parent, "check-ignore", "-q", name, timeout=0.5) is not None


def is_in_dependency(relative_path: str) -> bool:
    """A quick guess, from the names alone."""
    return any(name in _NOT_URGENT for name in relative_path.split("/"))


def is_in_git(path: str) -> bool:
    return "/.git/" in path or path.endswith("/.git")


def repository_of_object(path: str) -> str | None:
    """The git folder, if this is one of its objects or packs."""
    found = "/objects/" in path and _GIT_OBJECT.fullmatch(path)
    return found[1] if found else None


def _closed() -> tuple[str, ...]:
    return (*_SYSTEM, os.path.realpath(folders().state), os.path.realpath(folders().cache))
