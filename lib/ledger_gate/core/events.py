"""What a hook was told, in terms that do not depend on the client's wire format."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from msgspec import Struct

NO_SESSION = "_nosid"
SELF_TEST_SESSION = "ledger-gate-self-test-"


class Kind(StrEnum):
    BEFORE_TOOL = "PreToolUse"
    BEFORE_SKILL_SHELL = "PreSkillShellCommand"
    AFTER_TOOL = "PostToolUse"
    TOOL_FAILED = "PostToolUseFailure"
    MESSAGE_DONE = "PostToolBatch"
    PROMPT = "UserPromptSubmit"
    SESSION_START = "SessionStart"
    SUBAGENT_START = "SubagentStart"
    SUBAGENT_STOP = "SubagentStop"
    STOP = "Stop"


class Event(Struct, frozen=True, kw_only=True):
    kind: Kind
    session_id: str = NO_SESSION
    agent_id: str = ""  # empty in the main session
    agent_type: str = ""
    cwd: str = ""
    transcript_path: str = ""
    model: str = ""
    permission_mode: str = ""
    from_cursor: bool = False

    tool: str = ""
    tool_use_id: str = ""
    tool_input: dict[str, Any] = {}
    command: str | None = None  # set for the tools that run a shell
    target: str | None = None  # the absolute path that the call names, if any
    server_source: str = ""  # who configured an MCP tool's server: user, project, plugin, ...
    response: Any = None
    error: str = ""
    interrupted: bool = False

    prompt: str = ""
    typed_by_person: bool = False  # false for task notifications and agents' messages
    start_source: str = ""  # startup, resume, clear or compact

    last_message: str = ""
    stop_was_blocked: bool = False
    agent_transcript_path: str = ""


class HookEnvironment(Struct, frozen=True):
    """The variables of one hook call that matter. The daemon's own never do."""

    mode: str = ""
    bypass: str = ""
    project_dir: str = ""
    run: str = ""

    @classmethod
    def read(cls, variables: Mapping[str, str]) -> "HookEnvironment":
        names = ("LEDGER_GATE_MODE", "LEDGER_GATE_BYPASS", "CLAUDE_PROJECT_DIR", "LEDGER_GATE_RUN")
        return cls(*(variables.get(name, "") for name in names))


class Identity(Struct, frozen=True):
    """Whom a decision is attributed to."""

    developer: str
    team: str = ""
