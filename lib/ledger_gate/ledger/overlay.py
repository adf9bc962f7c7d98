"""Asks for a root to be refreshed after an edit. Hooks import this, so it only leaves a note.

The first edit marks the root as due and starts `refresh`, which waits out the debounce, removes the
mark and then reads the files. An edit before the removal is covered by that refresh, and one after
it starts the next.
"""

import os
import re
import time
from contextlib import suppress

from ledger_gate.base.processes import start_detached
from ledger_gate.base.projects import Project
from ledger_gate.ledger.roots import Root, index_folder, is_too_wide

_NAMED_WORKTREE = re.compile(r".*?/(?:ws-[^/]*/motmaster-|wt-)[^/]*(?=/)")
# A mark this much older than the debounce has lost its process.
_ABANDONED_SECONDS = 60


def root_of_edit(file: str, project: Project | None, worktree_folder: str) -> Root | None:
    """The git worktree around a file, or a folder that is named like a worktree."""
    checkout = project.root if project and project.git_dir else ""
    agents = worktree_folder and re.match(rf".*/{re.escape(worktree_folder)}/[^/]+(?=/)", file)
    shaped = agents or (None if checkout else _NAMED_WORKTREE.match(file))
    path = max(checkout, shaped[0] if shaped else "", key=len)
    return Root(path, project) if path and not is_too_wide(path) else None


def request_refresh(root: Root, debounce: float, edited: str = "") -> None:
    """With `edited`, the refresh goes to the outside ledger, if the user has configured one."""
    index_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    if edited:
        draft = root.own_file(f"{os.urandom(4).hex()}.draft")
        draft.write_bytes(os.fsencode(edited))
        draft.replace(root.own_file("edited"))
    due = root.own_file("due")
    with suppress(FileNotFoundError):
        if time.time() - due.stat().st_mtime > debounce + _ABANDONED_SECONDS:
            due.unlink()
    with suppress(FileExistsError):
        due.touch(exist_ok=False)
        start_detached("ledger_gate.ledger.refresh", root.path)
