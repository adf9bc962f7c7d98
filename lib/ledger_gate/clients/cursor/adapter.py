"""Cursor behind the `Client` protocol. It has no wiring of its own."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ledger_gate.clients.protocol import Client

if TYPE_CHECKING:
    from ledger_gate.clients.arguments import Tool
    from ledger_gate.clients.payloads import Reply
    from ledger_gate.core.events import Event, Kind
    from ledger_gate.core.verdicts import Verdict


class Cursor(Client):
    name = "cursor"
    title = "Cursor"
    replaces_output = replaces_error = False

    def parse(self, payload: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "") -> Event:
        from ledger_gate.clients.cursor import wire

        return wire.parse(payload, expected, fallback_cwd)

    def render(self, kind: Kind, verdict: Verdict) -> Reply:
        from ledger_gate.clients.claude import wire

        return wire.render(kind, verdict)  # from Claude Code's hooks it takes that client's replies

    def is_agents_shell(self) -> bool:
        return bool(os.environ.get("CURSOR_AGENT"))

    def tools(self) -> Mapping[str, Tool]:
        from ledger_gate.clients.cursor.wire import TOOLS

        return TOOLS
