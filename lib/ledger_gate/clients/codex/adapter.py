"""Codex behind the `Client` protocol. Each method loads only what it needs."""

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

_THREAD = "CODEX_THREAD_ID"


class Codex(Client):
    name = "codex"
    title = "Codex"
    has_ledger = True
    tool_loader = "tool_search"
    task_is_prompt = True
    folder_variables = ("CODEX_HOME",)

    def wiring(self, user: UserFolders) -> Wiring:
        from ledger_gate.clients.codex.installation import Installation

        return Installation(user)

    def parse(self, payload: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "") -> Event:
        from ledger_gate.clients.codex import wire

        return wire.parse(payload, expected, fallback_cwd)

    def render(self, kind: Kind, verdict: Verdict) -> Reply:
        from ledger_gate.clients.codex import wire

        return wire.render(kind, verdict)

    def tool_name(self, name: str) -> str:
        from ledger_gate.clients.codex import tools

        return tools.own_name(name)

    def has_replied_since(self, event: Event, moment: float) -> bool:
        from ledger_gate.clients.codex import transcripts

        return transcripts.last_round_ended(event.transcript_path) > moment

    def transcripts(self) -> TranscriptFormat:
        from ledger_gate.clients.codex import transcripts

        return transcripts

    def project_settings(self) -> ProjectSettings:
        from ledger_gate.clients.codex.settings import CodexProjectSettings

        return CodexProjectSettings()

    def user_guidance(self) -> list[str]:
        from ledger_gate.clients.codex.settings import config_folder

        return [str(config_folder() / "AGENTS.md")]

    def is_agents_shell(self) -> bool:
        return bool(os.environ.get(_THREAD))

    def session_folder(self) -> str | None:
        from ledger_gate.clients.codex import transcripts

        return transcripts.folder_of(os.environ[_THREAD]) if self.is_agents_shell() else None

    def agent_variables(self, project_dir: str) -> dict[str, str]:
        return {_THREAD: "ledger-gate"}

    def delegate_input(self, event: Event, prompt: str, model: str | None) -> dict[str, Any]:
        from ledger_gate.clients.codex import tools

        return tools.spawn_input(event.tool_input, prompt)  # our models' names mean nothing to it

    def agent_model(self, agent_type: str, repo: str) -> str | None:
        return None
