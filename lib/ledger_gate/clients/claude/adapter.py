"""Claude Code behind the `Client` protocol. Each method loads only what it needs."""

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


class ClaudeCode(Client):
    name = "claude"
    title = "Claude Code"
    can_ask = True
    has_ledger = True
    guidance_files = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md")

    def parse(self, payload: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "") -> Event:
        from ledger_gate.clients.claude import wire

        return wire.parse(payload, expected, fallback_cwd)

    def render(self, kind: Kind, verdict: Verdict) -> Reply:
        from ledger_gate.clients.claude import wire

        return wire.render(kind, verdict)

    def tools(self) -> Mapping[str, Tool]:
        from ledger_gate.clients.claude.tools import TOOLS

        return TOOLS

    def is_agents_shell(self) -> bool:
        return bool(os.environ.get("CLAUDECODE"))

    def session_folder(self) -> str | None:
        return os.environ.get("CLAUDE_PROJECT_DIR")

    def agent_variables(self, project_dir: str) -> dict[str, str]:
        pid = os.environ.get("CLAUDE_PID", "")
        return {"CLAUDECODE": "1", "CLAUDE_PROJECT_DIR": project_dir, "CLAUDE_PID": pid}
