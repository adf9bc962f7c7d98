"""Claude Code behind the `Client` protocol. Each method loads only what it needs."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ledger_gate.base.paths import UserFolders, folders
from ledger_gate.clients.protocol import Client

if TYPE_CHECKING:
    from governed_agents.runs.runner import Enforcer
    from ledger_gate.base.projects import Project
    from ledger_gate.clients.arguments import Tool
    from ledger_gate.clients.payloads import Reply
    from ledger_gate.clients.project_settings import ProjectSettings
    from ledger_gate.clients.read_permissions import ReadPermissions
    from ledger_gate.clients.restrictions import ManagedFormat
    from ledger_gate.clients.transcripts import TranscriptFormat
    from ledger_gate.clients.wiring import Wiring
    from ledger_gate.core.events import Event, Kind
    from ledger_gate.core.verdicts import Verdict


class ClaudeCode(Client):
    name = "claude"
    title = "Claude Code"
    can_ask = True
    has_ledger = True
    replaces_error = False
    session_folder_variable = "CLAUDE_PROJECT_DIR"
    tool_loader = "ToolSearch"
    guidance_files = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md")
    worktree_folder = ".claude/worktrees"
    folder_variables = ("CLAUDE_CONFIG_DIR",)

    def is_present(self, user: UserFolders) -> bool:
        from ledger_gate.clients.claude import probe, settings

        # Its folder proves nothing, because our own code is kept there.
        return settings.servers_file(user).exists() or bool(probe.find_client(user.home))

    def wiring(self, user: UserFolders) -> Wiring:
        from ledger_gate.clients.claude.installation import Installation

        return Installation(user)

    def parse(self, payload: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "") -> Event:
        from ledger_gate.clients.claude import wire

        return wire.parse(payload, expected, fallback_cwd)

    def render(self, kind: Kind, verdict: Verdict) -> Reply:
        from ledger_gate.clients.claude import wire

        return wire.render(kind, verdict)

    def tools(self) -> Mapping[str, Tool]:
        from ledger_gate.clients.claude.tools import TOOLS

        return TOOLS

    def note_process(self, pid: int | None = None) -> None:
        from ledger_gate.clients.claude.grants import note_client

        named = os.environ.get("CLAUDE_PID", "")
        if pid or named.isdecimal():
            note_client(pid or int(named))

    def read_permissions(self, folder: str, project: Project | None) -> ReadPermissions:
        from ledger_gate.clients.claude.read_rules import ReadRules

        return ReadRules(folder, project)

    def transcripts(self) -> TranscriptFormat:
        from ledger_gate.clients.claude import transcripts

        return transcripts

    def project_settings(self) -> ProjectSettings:
        from ledger_gate.clients.claude.project_settings import ClaudeProjectSettings

        return ClaudeProjectSettings()

    def user_guidance(self) -> list[str]:
        return [str(folders().user.host / "CLAUDE.md")]

    def is_agents_shell(self) -> bool:
        return bool(os.environ.get("CLAUDECODE"))

    def agent_variables(self, project_dir: str) -> dict[str, str]:
        pid = os.environ.get("CLAUDE_PID", "")
        return {"CLAUDECODE": "1", "CLAUDE_PROJECT_DIR": project_dir, "CLAUDE_PID": pid}

    def ended_calls(self, prompt: str) -> list[str]:
        # What follows the head of a task notification is the subagent's own text.
        head = prompt[:1000].partition("<output-file>")[0]
        return re.findall(r"<tool-use-id>\s*([^<\s]+)", head)

    def agent_model(self, agent_type: str, repo: str) -> str | None:
        from governed_agents.documents import DocumentError, read_text, split_front_matter

        if ":" in agent_type:
            return None  # a plugin's definitions are not read
        for folder in (Path(repo, ".claude/agents"), self.agents_folder()):
            for path in filter(Path.is_file, sorted(folder.glob("**/*.md"))):
                with suppress(DocumentError):
                    text = read_text(path)
                    header = split_front_matter(text)[0] if agent_type in text else None
                    if header and header.text("name") == agent_type:
                        return header.text("model")
        return ""

    def agents_folder(self) -> Path:
        return folders().user.host / "agents"

    def agent_front_matter(
        self, name: str, description: str, model: str, allow: list[str], deny: list[str]
    ) -> dict[str, str]:
        header = {"name": name, "description": description, "model": model}
        header |= {"tools": ", ".join(allow), "disallowedTools": ", ".join(deny)}
        # The client ends the header at the first three hyphens, wherever they stand.
        return {key: re.sub("-{3,}", "--", value) for key, value in header.items() if value}

    def managed_format(self) -> ManagedFormat:
        from ledger_gate.clients.claude import managed_export

        return managed_export

    def run_headless(self, prompt: str, model: str, arguments: list[str]) -> int:
        from ledger_gate.clients.claude import headless

        return headless.run(prompt, model, arguments)

    def run_enforcer(self) -> Enforcer:
        from ledger_gate.clients.claude import runs

        return runs.enforce
