"""Calls as people write them, in rules, `check` and the console.

There is one vocabulary for all clients, and it is Claude Code's names for its tools.
"""

from typing import Any

import msgspec

from ledger_gate.clients.claude import wire
from ledger_gate.core.events import Event, Kind


def tool_event(tool: str, tool_input: dict[str, Any], cwd: str) -> Event:
    """The event that a client would send before this call, for testers and backtests."""
    payload = {"tool_name": tool, "tool_input": tool_input, "cwd": cwd}
    return wire.parse(msgspec.json.encode(payload), (Kind.BEFORE_TOOL,))
