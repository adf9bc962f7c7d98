"""Calls as people write them, in rules, `check` and the console.

There is one vocabulary for all clients: Claude Code's names for its tools and their fields, into
which each adapter translates, and the few tools of other clients that have no twin there.
"""

from functools import cache
from typing import Any

import msgspec

from ledger_gate.clients import registry
from ledger_gate.clients.arguments import Arguments, Tool
from ledger_gate.clients.claude import tools, wire
from ledger_gate.core.actions import Action, Delegate, Shell, WriteFiles
from ledger_gate.core.events import Event, Kind

HookPayload = wire.Payload  # what the HTTP hooks are sent

SHELL_TOOL = "Bash"
READ_TOOL = "Read"
WRITE_TOOL = "Write"
NEVER_GATED_TOOL = "ToolSearch"
EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")


@cache
def known_tools() -> dict[str, Tool]:
    return {name: tool for client in registry.every() for name, tool in client.tools().items()}


def proper_name(tool: str) -> str:
    """A known tool's name in its own letter case; any other name as it is."""
    if tool in tools.TOOLS:
        return tool
    return next((name for name in known_tools() if name.lower() == tool.lower()), tool)


def main_field(tool: str) -> str:
    """The input that says what a call to this tool is about."""
    known = _known(tool)
    return known.main_field if known else "query"


def tools_for(*actions: type) -> frozenset[str]:
    """The known tools that stand for these kinds of action, for looking through records."""
    sample = Arguments({"command": ""}, "")
    return frozenset(
        name for name, tool in known_tools().items() if isinstance(tool.action(sample), actions)
    )


def rule_names(tool: str, action: Action | None) -> tuple[str, ...]:
    """The names under which a rule may know this call: its tool's, and those of its like."""
    if isinstance(action, Shell) and not action.is_powershell:
        return tool, SHELL_TOOL
    if isinstance(action, WriteFiles) and action.is_patch:
        return "Edit", WRITE_TOOL
    return (tool, "Agent", "Task") if isinstance(action, Delegate) else (tool,)


def read_event(path: str, cwd: str) -> Event:
    return tool_event(READ_TOOL, {main_field(READ_TOOL): path}, cwd)


def action_of(tool: str, given: Arguments, server_source: str = "") -> Action:
    known = _known(tool)
    return known.action(given) if known else tools.action_of(tool, given, server_source)


def tool_event(tool: str, tool_input: dict[str, Any], cwd: str) -> Event:
    """The event that a client would send before this call, for testers and backtests."""
    payload = msgspec.json.encode({"tool_name": tool, "tool_input": tool_input, "cwd": cwd})
    return wire.to_event(wire.decode(payload), (Kind.BEFORE_TOOL,), cwd, "claude", action_of)


def _known(tool: str) -> Tool | None:
    return tools.TOOLS.get(tool) or known_tools().get(tool)  # the usual call loads no other adapter
