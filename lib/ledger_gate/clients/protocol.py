"""What ledger-gate asks of a coding agent's adapter.

The defaults describe a client that lacks the thing. This module and each `adapter.py` import only
the standard library at the top, because the installer loads them before an environment exists.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol

from ledger_gate.base.errors import UserError

if TYPE_CHECKING:
    from pathlib import Path

    from governed_agents.runs.runner import Enforcer
    from ledger_gate.base.paths import UserFolders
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


class Client(Protocol):
    name: str  # as in records
    title: str  # as people know it
    can_ask: bool = False  # whether `ask` holds a call until the person answers
    has_ledger: bool = False  # whether our MCP server is registered; if not, it is not gated
    takes_context_before_tool: bool = True  # if not, its model is told after the call
    replaces_output: bool = True  # whether a hook can change what its model gets from a call
    replaces_error: bool = True  # the same, for a command that failed
    task_is_prompt: bool = False  # whether a subagent's task reaches the prompt hook
    names_subagents: bool = True  # if not, none is seen to start, and its calls are its parent's
    session_folder_variable: str = ""  # tells hooks and servers where the session began
    tool_loader: str = ""  # the tool with which its agents load one that they lack
    guidance_files: tuple[str, ...] = ("AGENTS.md",)  # what it reads in a project at the start
    worktree_folder: str = ""  # where in a project it makes its agents' worktrees
    folder_variables: tuple[str, ...] = ()  # those that move its folder; the installer pins them

    # Hooks

    def is_present(self, user: UserFolders) -> bool:
        """Whether the user seems to have it: by default, its program or a file in `~/.<name>`."""
        import shutil

        from ledger_gate.base.changes import is_backup

        moved = any(name in user.variables for name in self.folder_variables)
        files = (name for *_, names in os.walk(user.home / f".{self.name}") for name in names)
        return moved or not all(map(is_backup, files)) or bool(shutil.which(self.name))

    def wiring(self, user: UserFolders) -> Wiring | None:
        """How the installer adds us to its files. None if it runs another client's hooks."""
        return None

    def parse(self, payload: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "") -> Event:
        """Read the payload of a hook that is wired to the `expected` events."""

    def render(self, kind: Kind, verdict: Verdict) -> Reply:
        """The hook's answer. It never says `allow`, which would skip the user's own prompt."""

    def tools(self) -> Mapping[str, Tool]:
        """The tools that it adds to the users' vocabulary, each with the action it stands for."""
        return {}

    def tool_name(self, name: str) -> str:
        """What its agents call the tool that has this name in the users' vocabulary."""
        return name

    def has_replied_since(self, event: Event, moment: float) -> bool:
        """Whether the model has begun another message, for a client with no hook that says so."""
        return False

    # What its agents may read

    def note_process(self, pid: int | None = None) -> None:
        """Take in the flags of its process, by default the one whose agent runs this command."""
        return

    def read_permissions(self, folder: str, project: Project | None) -> ReadPermissions:
        """Those of a session that began in `folder`."""
        from ledger_gate.clients.read_permissions import ReadPermissions

        return ReadPermissions()

    # Its own files

    def transcripts(self) -> TranscriptFormat | None:
        """Health and the experiment see only the clients whose transcripts can be read."""
        return None

    def open_transcript(self, path: str) -> BinaryIO:
        """Its lines. Raises OSError if it is gone."""
        return open(path, "rb")

    def project_settings(self) -> ProjectSettings:
        from ledger_gate.clients.project_settings import ProjectSettings

        return ProjectSettings()

    def user_guidance(self) -> list[str]:
        """The paths of what it reads at the start in every project."""
        return []

    # Commands that an agent starts

    def is_agents_shell(self) -> bool:
        """Whether one of its agents started this process."""
        return False

    def session_folder(self) -> str | None:
        """Where the session began whose agent or client started this process."""
        return os.environ.get(self.session_folder_variable)

    def agent_variables(self, project_dir: str) -> dict[str, str]:
        """The variables that make a command which we start count as its agent's."""
        return {}

    # Subagents and governed runs

    def delegate_input(self, event: Event, prompt: str, model: str | None) -> dict[str, Any]:
        """The input of a `Delegate` call with another prompt, and another model if one is given."""
        return event.tool_input | {"prompt": prompt} | ({"model": model} if model else {})

    def ended_calls(self, prompt: str) -> list[str]:
        """The ids of the background calls that a prompt of the client's own says are over."""
        return []

    def agent_model(self, agent_type: str, repo: str) -> str | None:
        """The model in that type's definition: empty if it is the parent's, None if unknown."""
        return ""

    def agents_folder(self) -> Path:
        """Where the user's subagent definitions are."""
        raise UserError(f"{self.title} has no subagent definitions")

    def agent_front_matter(
        self, name: str, description: str, model: str, allow: list[str], deny: list[str]
    ) -> dict[str, str]:
        """The header of a subagent definition. `allow` and `deny` name tools."""
        return {"name": name, "description": description}

    def managed_format(self) -> ManagedFormat:
        raise UserError(f"{self.title} has no managed settings")

    def run_headless(self, prompt: str, model: str, arguments: list[str]) -> int:
        """Hand it one task with our terminal and signals, and return its exit code."""
        raise UserError(f"{self.title} has no headless mode")

    def run_enforcer(self) -> Enforcer:
        """What starts the client so that a governed run's sandbox holds."""
        raise UserError(f"{self.title} cannot enforce the rules of a run")
