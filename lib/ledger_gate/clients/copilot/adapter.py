"""Copilot CLI behind the `Client` protocol. Each method loads only what it needs."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from ledger_gate.clients.protocol import Client

if TYPE_CHECKING:
    from ledger_gate.base.paths import UserFolders
    from ledger_gate.clients.payloads import Reply
    from ledger_gate.clients.project_settings import ProjectSettings
    from ledger_gate.clients.transcripts import TranscriptFormat
    from ledger_gate.clients.wiring import Wiring
    from ledger_gate.core.events import Event, Kind
    from ledger_gate.core.verdicts import Verdict

_SESSION = "COPILOT_AGENT_SESSION_ID"


class Copilot(Client):
    name = "copilot"
    title = "Copilot CLI"
    can_ask = True  # with nobody at the terminal, it denies
    has_ledger = True
    task_is_prompt = True
    guidance_files = ("AGENTS.md", ".github/copilot-instructions.md", "CLAUDE.md")
    folder_variables = ("COPILOT_HOME",)

    def wiring(self, user: UserFolders) -> Wiring:
        from ledger_gate.clients.copilot.installation import Installation

        return Installation(user)

    def parse(self, payload: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "") -> Event:
        from ledger_gate.clients.copilot import wire

        return wire.parse(payload, expected, fallback_cwd)

    def render(self, kind: Kind, verdict: Verdict) -> Reply:
        from ledger_gate.clients.copilot import wire

        return wire.render(kind, verdict)

    def tool_name(self, name: str) -> str:
        from ledger_gate.clients.copilot import tools

        return tools.own_name(name)

    def has_replied_since(self, event: Event, moment: float) -> bool:
        return event.sent_at > moment  # the calls of one message share their time

    def transcripts(self) -> TranscriptFormat:
        from ledger_gate.clients.copilot import transcripts

        return transcripts

    def project_settings(self) -> ProjectSettings:
        from ledger_gate.clients.copilot.settings import CopilotProjectSettings

        return CopilotProjectSettings()

    def user_guidance(self) -> list[str]:
        from ledger_gate.clients.copilot.settings import config_folder

        return [str(config_folder() / "copilot-instructions.md")]

    def is_agents_shell(self) -> bool:
        return bool(os.environ.get(_SESSION) or os.environ.get("COPILOT_CLI"))

    def session_folder(self) -> str | None:
        from ledger_gate.clients.copilot import transcripts

        return transcripts.folder_of(os.environ.get(_SESSION, ""))

    def agent_variables(self, project_dir: str) -> dict[str, str]:
        return {"COPILOT_CLI": "1"}

    def delegate_input(self, event: Event, prompt: str, model: str | None) -> dict[str, Any]:
        from ledger_gate.clients.copilot import tools

        return tools.task_input(event.tool_input, prompt)  # our models' names mean nothing to it

    def agent_model(self, agent_type: str, repo: str) -> str | None:
        return None
