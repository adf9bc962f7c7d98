"""Calls that have begun and not ended. They are stored, as each hook may be another process."""

import json  # msgspec refuses names that are not text
import os
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec

from ledger_gate.base.projects import is_within
from ledger_gate.workspace import background
from ledger_gate.workspace.store import Store

# unsure: made while a call may have been running, but possibly by a person.
# shared: made by one of several agents' calls that ran side by side.
Kind = Literal["call", "background", "unsure", "shared", "undo"]


class Author(NamedTuple):
    session_id: str
    agent_id: str


class Call(msgspec.Struct, omit_defaults=True, dict=True):
    roots: list[str]  # the projects that it works in, its session's first
    named: list[str] = []  # what it is known to write, anywhere
    nearby: list[str] = []  # files elsewhere that it may write
    worktrees: list[str] = []  # its projects' other ones, which it may remove
    writes_unnamed: bool = False
    writes_git: bool = False  # it runs a git command that changes the repository
    is_file_tool: bool = False  # which is certain to write only what it names
    is_unknown: bool = False  # which may write anything, or wait for the person's answer
    kind: Kind = "call"
    session_id: str = ""
    agent_id: str = ""
    key: str = ""
    hook_id: str = ""  # of the hook that began it, which is sent again if the daemon dies
    tool: str = ""
    subject: str = ""
    is_authored: bool = False  # what it writes is its own, and not brought out of git
    runs_undo: bool = False
    expects: dict[str, str | None] = {}  # an undo's plan, by path
    home: str = ""  # the folder that its change is listed under
    started: float = 0
    waited_until: float = 0  # for permission, if its client tells
    newest_pid: int = 0
    processes: list[background.Process] = []
    is_partial: bool = False  # not everything was saved when it began
    change: int = 0
    shared_change: int = 0
    id: int = 0

    def names(self, path: str) -> bool:
        while path and path not in self._named:
            path = path.rpartition(os.sep)[0]
        return bool(path)

    @property
    def author(self) -> Author:
        return Author(self.session_id, self.agent_id)

    @property
    def paths(self) -> list[str]:
        return self.named + self.nearby

    @cached_property
    def _named(self) -> frozenset[str]:
        return frozenset(self.named)

    def reaches(self, path: str) -> bool:
        is_inside = any(is_within(path, root) for root in self.roots)
        return not self.is_file_tool and (is_inside or path in self.nearby)

    @property
    def has_stopped(self) -> bool:
        return bool(self.processes) and not any(map(background.is_running, self.processes))


def open_calls(store: Store, session_id: str | None = None) -> list[Call]:
    """The oldest first."""
    sql = "SELECT id, call FROM calls WHERE ?1 IS NULL OR session_id = ?1 ORDER BY id"
    found = store.rows(sql, session_id)
    return [msgspec.convert(json.loads(call) | {"id": number}, Call) for number, call in found]


def authors_in(stored: str | None) -> frozenset[Author]:
    return frozenset(map(Author._make, json.loads(stored or "[]")))


def keep(store: Store, call: Call) -> None:
    text = json.dumps(msgspec.to_builtins(call))
    store.rows("INSERT OR REPLACE INTO calls VALUES (?, ?, ?)", call.id, call.session_id, text)
