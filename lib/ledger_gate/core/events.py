"""What a hook was told, in terms that do not depend on the client's wire format."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from msgspec import Struct

from ledger_gate.core.actions import Action, Shell

NO_SESSION = "_nosid"
SELF_TEST_SESSION = "ledger-gate-self-test-"


class Kind(StrEnum):
    """The values are what records, audit lines and exports call each event, for every client."""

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


BLOCKING = (Kind.BEFORE_TOOL, Kind.BEFORE_SKILL_SHELL)


class Result(Struct, frozen=True):
    """How a tool call ended."""

    text: str = ""  # its output, or its error
    exit_code: int | None = None  # of a command that ran to its end
    interrupted: bool = False
    continues_as: str = ""  # the id of the subagent or task that goes on in the background
    seconds: float | None = None  # how long it ran, without the wait for permission
    fields: dict[str, Any] = {}  # as the client sent it, for one that wants it back in that shape


class Event(Struct, frozen=True, kw_only=True):
    kind: Kind
    client: str
    session_id: str = NO_SESSION
    agent_id: str = ""  # empty in the main session
    agent_type: str = ""
    cwd: str = ""
    transcript_path: str = ""
    model: str = ""
    permission_mode: str = ""
    sent_at: float = 0  # by the client's clock, if it says

    action: Action | None = None  # what a tool call is
    target: str | None = None  # the first path that it names, if any
    result: Result = Result()
    tool_use_id: str = ""
    part_of: str = ""  # the id of a call that hooks have met already, of which this is a step
    # For users' rules, records and hashes. Features go by the action instead.
    tool: str = ""
    tool_input: dict[str, Any] = {}

    prompt: str = ""
    typed_by_person: bool = False  # false for task notifications and agents' messages
    start_source: str = ""  # startup, resume, clear or compact

    last_message: str = ""
    scheduled_prompts: tuple[str, ...] = ()  # which the client will send by itself
    agent_transcript_path: str = ""

    @property
    def command(self) -> str | None:
        return self.action.command if isinstance(self.action, Shell) else None


class HookEnvironment(Struct, frozen=True):
    """The variables of one hook call that matter. The daemon's own never do."""

    mode: str = ""
    bypass: str = ""
    project_dir: str = ""
    run: str = ""

    @classmethod
    def read(cls, variables: Mapping[str, str], folder_variable: str) -> "HookEnvironment":
        names = ("LEDGER_GATE_MODE", "LEDGER_GATE_BYPASS", folder_variable, "LEDGER_GATE_RUN")
        return cls(*(variables.get(name, "") for name in names))
