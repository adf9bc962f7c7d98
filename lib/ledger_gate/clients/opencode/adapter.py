"""OpenCode behind the `Client` protocol. Each method loads only what it needs."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, BinaryIO

from ledger_gate.clients.protocol import Client

if TYPE_CHECKING:
    from ledger_gate.base.paths import UserFolders
    from ledger_gate.clients.payloads import Reply
    from ledger_gate.clients.project_settings import ProjectSettings
    from ledger_gate.clients.transcripts import TranscriptFormat
    from ledger_gate.clients.wiring import Wiring
    from ledger_gate.core.events import Event, Kind
    from ledger_gate.core.verdicts import Verdict


class OpenCode(Client):
    name = "opencode"
    title = "OpenCode"
    has_ledger = True
    takes_context_before_tool = False
    session_folder_variable = "LEDGER_GATE_OPENCODE_FOLDER"  # our plugin sets it
    guidance_files = ("AGENTS.md", "CLAUDE.md")
    folder_variables = ("XDG_CONFIG_HOME", "XDG_DATA_HOME")

    def is_present(self, user: UserFolders) -> bool:
        import shutil

        from ledger_gate.clients.opencode.settings import data_folder

        return data_folder(user).is_dir() or bool(shutil.which(self.name))

    def wiring(self, user: UserFolders) -> Wiring:
        from ledger_gate.clients.opencode.installation import Installation

        return Installation(user)

    def parse(self, payload: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "") -> Event:
        from ledger_gate.clients.opencode import wire

        return wire.parse(payload, expected, fallback_cwd)

    def render(self, kind: Kind, verdict: Verdict) -> Reply:
        from ledger_gate.clients.claude import wire

        return wire.render(kind, verdict)  # our plugin reads that format

    def tool_name(self, name: str) -> str:
        from ledger_gate.clients.opencode import tools

        return tools.native(name, {})[0]

    def transcripts(self) -> TranscriptFormat:
        from ledger_gate.clients.opencode import transcripts

        return transcripts

    def open_transcript(self, path: str) -> BinaryIO:
        from ledger_gate.clients.opencode import transcripts

        return transcripts.lines_of(path)

    def project_settings(self) -> ProjectSettings:
        from ledger_gate.clients.opencode.project_settings import OpenCodeProjectSettings

        return OpenCodeProjectSettings()

    def user_guidance(self) -> list[str]:
        from ledger_gate.clients.opencode.settings import config_folder

        return [str(config_folder() / "AGENTS.md")]

    def is_agents_shell(self) -> bool:
        return bool(os.environ.get("OPENCODE"))

    def agent_variables(self, project_dir: str) -> dict[str, str]:
        return {"OPENCODE": "1", self.session_folder_variable: project_dir}

    def delegate_input(self, event: Event, prompt: str, model: str | None) -> dict[str, Any]:
        return event.tool_input | {"prompt": prompt}  # our models' names mean nothing to it

    def agent_model(self, agent_type: str, repo: str) -> str | None:
        return None
