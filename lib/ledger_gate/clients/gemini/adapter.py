"""Gemini CLI behind the `Client` protocol. Each method loads only what it needs."""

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

_MARK = "GEMINI_CLI"


class Gemini(Client):
    name = "gemini"
    title = "Gemini CLI"
    can_ask = False  # a headless session would wait for ever, and no payload says which is one
    has_ledger = True
    takes_context_before_tool = False
    names_subagents = False
    session_folder_variable = "GEMINI_PROJECT_DIR"
    guidance_files = ("GEMINI.md",)
    folder_variables = ("GEMINI_CLI_HOME",)

    def wiring(self, user: UserFolders) -> Wiring:
        from ledger_gate.clients.gemini.installation import Installation

        return Installation(user)

    def parse(self, payload: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "") -> Event:
        from ledger_gate.clients.gemini import wire
        from ledger_gate.core.events import Kind

        if Kind.SUBAGENT_STOP in expected:
            from ledger_gate.clients.gemini.handback import as_stop

            event = wire.parse(payload, (*expected, Kind.BEFORE_TOOL), fallback_cwd)
            return as_stop(event) if event.kind is Kind.BEFORE_TOOL else event
        return wire.parse(payload, expected, fallback_cwd)

    def render(self, kind: Kind, verdict: Verdict) -> Reply:
        from ledger_gate.clients.gemini import wire

        return wire.render(kind, verdict)

    def tool_name(self, name: str) -> str:
        from ledger_gate.clients.gemini import tools

        return tools.native(name, {})[0]

    def has_replied_since(self, event: Event, moment: float) -> bool:
        from ledger_gate.clients.gemini.chats import latest_replies

        return any(reply.at > moment for reply in latest_replies(event))

    def transcripts(self) -> TranscriptFormat:
        from ledger_gate.clients.gemini import transcripts

        return transcripts

    def project_settings(self) -> ProjectSettings:
        from ledger_gate.clients.gemini.project_settings import GeminiProjectSettings

        return GeminiProjectSettings()

    def user_guidance(self) -> list[str]:
        from ledger_gate.clients.gemini.settings import config_folder

        return [str(config_folder() / "GEMINI.md")]

    def is_agents_shell(self) -> bool:
        return bool(os.environ.get(_MARK))

    def session_folder(self) -> str | None:
        from ledger_gate.clients.ancestry import client_folder

        named = os.environ.get(self.session_folder_variable)
        return named or (client_folder(_MARK) if self.is_agents_shell() else None)

    def agent_variables(self, project_dir: str) -> dict[str, str]:
        return {_MARK: "1", self.session_folder_variable: project_dir}

    def delegate_input(self, event: Event, prompt: str, model: str | None) -> dict[str, Any]:
        from ledger_gate.clients.gemini import tools

        return tools.native(event.tool, event.tool_input | {"prompt": prompt})[1]

    def agent_model(self, agent_type: str, repo: str) -> str | None:
        return None
