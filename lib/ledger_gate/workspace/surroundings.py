"""What lies outside a project, but within reach of a script that knows only the project."""

import glob
import os
from contextlib import suppress
from pathlib import Path

from ledger_gate.base.projects import is_within
from ledger_gate.workspace import known, scope, watcher
from ledger_gate.workspace.store import Store

_MOST_LINKS, _MOST_WORKTREES, _MOST_FILES = 100, 8, 5000


def linked_files(store: Store, roots: list[str]) -> list[str]:
    """Such as a `.env` that several checkouts share."""
    links = (link for root in roots for link in known.links_under(store, root, _MOST_LINKS))
    return files_elsewhere(list(links), roots)


def files_elsewhere(paths: list[str], roots: list[str]) -> list[str]:
    files = dict.fromkeys(os.path.realpath(path) for path in paths if os.path.isfile(path))
    return [file for file in files if _may_hold_beside(file, roots)]


def other_worktrees(store: Store, roots: list[str]) -> list[str]:
    """Only where that is cheap, since each is brought up to date before every script."""
    trees = []
    for root in roots if watcher.current else ():
        pointers = glob.glob(f"{glob.escape(root.removesuffix('/.git'))}/.git/worktrees/*/gitdir")
        if pointers and known.count_under(store, roots[0], _MOST_FILES) < _MOST_FILES:
            for pointer in map(Path, sorted(pointers)):
                with suppress(OSError, ValueError):
                    dot_git = pointer.parent / os.fsdecode(pointer.read_bytes().rstrip(b"\n"))
                    trees += [os.path.realpath(dot_git.parent)] if dot_git.is_file() else []
    return [tree for tree in trees if _may_hold_beside(tree, roots)][:_MOST_WORKTREES]


def _may_hold_beside(path: str, roots: list[str]) -> bool:
    return not any(is_within(path, root) for root in roots) and scope.may_hold_on_a_guess(path)
