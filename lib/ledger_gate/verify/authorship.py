"""Which changes in a shared folder are a subagent's own, going by the journal of tool calls."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from governed_agents.runs.permissions import PLAIN_PROGRAMS
from governed_agents.runs.tool_kinds import kind_of
from ledger_gate.base.projects import is_within
from ledger_gate.clients.calls import tool_event
from ledger_gate.clients.claude.names import AGENT_TOOLS, LEDGER_SERVER, SHELL_TOOLS
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.store.database import Row
from ledger_gate.verify.table import Delegation

_FOLLOWED_PROGRAMS = PLAIN_PROGRAMS | {"git", "rg", "sed", "which"}
_REWRITES_TREE = re.compile(
    r"\bgit (?:-\S+ (?:\S+ )?){0,3}"
    r"(?:am|apply|checkout|cherry-pick|clean|merge|mv|pull|rebase|reset|restore|revert|rm|stash|switch)"
    r"(?![\w-])"
)


@dataclass(frozen=True)
class Authorship:
    by_others: frozenset[str] = frozenset()
    disputed: frozenset[str] = frozenset()  # this agent or another may have changed them
    undone: frozenset[str] = frozenset()  # this agent wrote them, and another put them back


@dataclass
class _Deeds:
    """What one side's calls did to files."""

    paths: set[str] = field(default_factory=set)  # written or deleted; may hold wildcards
    deleted: set[str] = field(default_factory=set)  # with all that is under them
    commands: list[str] = field(default_factory=list)
    is_opaque: bool = False  # it ran something that may have changed any file
    rewrote_tree: bool = False

    def wrote(self, path: str) -> bool:
        is_named = path in self.paths or any(fnmatchcase(path, each) for each in self.paths)
        return is_named or any(is_within(path, each) for each in self.deleted)

    def named(self, path: str) -> bool:
        return any(os.path.basename(path) in command for command in self.commands)


def authorship(
    event: Event, context: Context, delegation: Delegation, root: Path, changed: Collection[str]
) -> Authorship:
    own_calls, other_calls = _calls_by_side(event, context, delegation, str(root))
    others = _deeds(other_calls)
    if not (others.paths or others.is_opaque):
        return Authorship()
    own = _deeds(own_calls)
    by_others: set[str] = set()
    disputed: set[str] = set()
    for name in changed:
        path = str(root / name)
        if others.wrote(path):
            is_clear = not own.wrote(path) and not (own.is_opaque and own.named(path))
        elif others.is_opaque and not own.wrote(path):
            is_clear = not own.is_opaque
        else:
            continue
        (by_others if is_clear else disputed).add(name)
    inside = (path for path in own.paths if is_within(path, str(root)) and not os.path.isdir(path))
    touched = (path for path in inside if others.rewrote_tree or others.wrote(path))
    undone = {os.path.relpath(path, root) for path in touched}.difference(changed)
    return Authorship(frozenset(by_others), frozenset(disputed), frozenset(undone))


def _calls_by_side(
    event: Event, context: Context, delegation: Delegation, root: str
) -> tuple[list[Row], list[Row]]:
    """Since the Agent call: this agent's calls, and those that others made in its folder."""
    calls = context.database.rows(
        "SELECT session_id, agent_id, tool, subject, cwd FROM decisions"
        " WHERE at >= :since AND event = :event AND verdict <> 'deny'",
        {"since": delegation.at, "event": Kind.BEFORE_TOOL.value},
    )
    in_session = [call for call in calls if call["session_id"] == event.session_id]
    agents = {event.agent_id}
    if any(c["tool"] in AGENT_TOOLS and c["agent_id"] == event.agent_id for c in in_session):
        # It answers for its helpers, and the journal does not say which agents those are.
        agents |= {call["agent_id"] for call in in_session} - {"", delegation.parent_id}

    tree = context.repos.project_or_folder(root)
    own, others = [], []
    for call in calls:
        if call["session_id"] == event.session_id and call["agent_id"] in agents:
            own.append(call)
        elif root in call["subject"] or context.repos.project_or_folder(call["cwd"]) == tree:
            others.append(call)
    return own, others


def _deeds(calls: Iterable[Row]) -> _Deeds:
    deeds = _Deeds()
    for call in calls:
        tool, subject = call["tool"], call["subject"]
        if tool in SHELL_TOOLS:
            _add_command(deeds, tool, subject, call["cwd"])
        elif kind_of(tool) in ("write", "delete"):
            deeds.paths.add(os.path.realpath(subject))
        elif tool.startswith("mcp__") and LEDGER_SERVER not in tool:
            deeds.is_opaque = True
    return deeds


def _add_command(deeds: _Deeds, tool: str, command: str, cwd: str) -> None:
    # The shell reader is slow to import, and an agent that works alone never needs it.
    from ledger_gate.verify.shell_access import accesses_of

    deeds.commands.append(command)
    if _REWRITES_TREE.search(command):
        deeds.rewrote_tree = deeds.is_opaque = True
    call = tool_event(tool, {"command": command}, cwd)
    for kind, subject in accesses_of(call):
        if kind in ("write", "delete"):
            deeds.paths.add(path := os.path.realpath(subject))
            if kind == "delete":
                deeds.deleted.add(path)
        elif kind == "unknown" or (kind == "run" and subject not in _FOLLOWED_PROGRAMS):
            deeds.is_opaque = True
