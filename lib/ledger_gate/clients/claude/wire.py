"""The client's hook payloads and replies. No other module knows their shape."""

import codecs
import hashlib
import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import msgspec

from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import expand_home
from ledger_gate.clients.claude.names import SHELL_TOOLS
from ledger_gate.core.events import NO_SESSION, Event, Kind
from ledger_gate.core.verdicts import Decision, Verdict

T = TypeVar("T")

LARGEST_PAYLOAD = 64 * 1024 * 1024
BLOCKING = (Kind.BEFORE_TOOL, Kind.BEFORE_SKILL_SHELL)

_LONGEST_NAME = 256
_LONGEST_CONTEXT = 10_000  # past this the client shows the model a preview instead
_MACHINE_PROMPTS = ("<task-notification", "<agent-message")
_PATH_FIELDS = ("file_path", "notebook_path", "path")
_KINDS = {kind.lower(): kind for kind in Kind} | {"beforesubmitprompt": Kind.PROMPT}
_ESCAPE = rb"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\."


class UnreadablePayload(UserError):
    pass


class Reply(NamedTuple):
    stdout: bytes = b""
    stderr: bytes = b""
    exit_code: int = 0


class _Server(msgspec.Struct):
    source: str | None = None


class _Payload(msgspec.Struct):
    hook_event_name: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    agent_type: str | None = None
    cwd: str | None = None
    transcript_path: str | None = None
    agent_transcript_path: str | None = None
    model: Any = None
    permission_mode: str | None = None
    tool_name: str | None = None
    tool_use_id: str | None = None
    tool_input: dict[str, Any] | None = None
    tool_response: Any = None
    mcp_server: _Server | None = None
    error: str | None = None
    is_interrupt: bool | None = None
    prompt: str | None = None
    source: str | None = None
    last_assistant_message: str | None = None
    stop_hook_active: bool | None = None
    cursor_version: str | None = None
    conversation_id: str | None = None
    workspace_roots: list[str] | None = None


_decode = msgspec.json.Decoder(_Payload).decode


def parse(data: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "") -> Event:
    """Read the payload of a hook that is wired to the `expected` events."""
    sent = _read(data)
    kind = _KINDS.get((sent.hook_event_name or expected[0]).lower())
    if kind is None or kind not in expected:
        raise UnreadablePayload(f"this hook is for {expected[0]}, but got another event")
    if kind in BLOCKING and not sent.tool_name:
        raise UnreadablePayload("the hook payload has no tool_name")
    cwd = sent.cwd or next(iter(sent.workspace_roots or ()), fallback_cwd)
    tool, tool_input, prompt = _name(sent.tool_name), sent.tool_input or {}, sent.prompt or ""
    return Event(
        kind=kind,
        session_id=_name(sent.session_id or sent.conversation_id) or NO_SESSION,
        agent_id=_name(sent.agent_id),
        agent_type=_name(sent.agent_type),
        cwd=cwd,
        transcript_path=sent.transcript_path or "",
        model=_name(sent.model) if isinstance(sent.model, str) else "",
        permission_mode=sent.permission_mode or "",
        from_cursor=sent.cursor_version is not None,
        tool=tool,
        tool_use_id=_name(sent.tool_use_id),
        tool_input=tool_input,
        command=_command(tool, tool_input),
        target=_target(tool_input, cwd),
        server_source=(sent.mcp_server and sent.mcp_server.source) or "",
        response=sent.tool_response,
        error=sent.error or "",
        interrupted=bool(sent.is_interrupt),
        prompt=prompt,
        typed_by_person=kind is Kind.PROMPT and sent.source != "system" and is_typed(prompt),
        start_source=sent.source or "",
        last_message=sent.last_assistant_message or "",
        stop_was_blocked=bool(sent.stop_hook_active),
        agent_transcript_path=sent.agent_transcript_path or "",
    )


def tool_event(tool: str, tool_input: dict[str, Any], cwd: str) -> Event:
    """The event that the client would send before this call, for testers and backtests."""
    payload = {"tool_name": tool, "tool_input": tool_input, "cwd": cwd}
    return parse(msgspec.json.encode(payload), (Kind.BEFORE_TOOL,))


def is_typed(prompt: str) -> bool:
    """Whether a person wrote this prompt. Only their opening tag marks the client's own."""
    return not prompt.lstrip().startswith(_MACHINE_PROMPTS)


def response_text(response: object) -> str:
    """The text of a tool's response: MCP content blocks, a shell's output or a plain string."""
    texts, waiting = [], [response]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += reversed(part)
        elif isinstance(part, dict):
            waiting.append(part.get("text") or part.get("stdout") or part.get("content"))
        elif isinstance(part, str):
            texts.append(part)
    return "\n".join(texts)


def decode_with_halves(decode: Callable[[bytes], T], data: bytes) -> T:
    """The client cuts text between the halves of an emoji, which strict JSON forbids."""
    try:
        return decode(data)
    except msgspec.DecodeError:
        if not re.search(rb"(?i)\\ud[89a-f]", data):
            raise
        return decode(re.sub(_ESCAPE, lambda found: rb"\ufffd" if found[1] else found[0], data))


def render(kind: Kind, verdict: Verdict) -> Reply:
    body = reply_body(kind, verdict)
    stdout = msgspec.json.encode(body) if body else b""
    # A skill's shell cannot ask, so whatever is not a pass stops it.
    stops = verdict.decision is Decision.DENY or (
        verdict.decision is Decision.ASK and kind is Kind.BEFORE_SKILL_SHELL
    )
    if stops and kind in BLOCKING:
        # Exit 2 holds even if something else has written to stdout.
        return Reply(stdout, verdict.reason.encode(), 2)
    return Reply(stdout)


def reply_body(kind: Kind, verdict: Verdict) -> dict[str, Any]:
    """The JSON reply. It never says `allow`, which would skip the user's permission prompt."""
    body: dict[str, Any] = {}
    specific: dict[str, Any] = {}
    if verdict.decision is not Decision.PASS:
        if kind is Kind.BEFORE_TOOL:
            specific["permissionDecision"] = verdict.decision
            specific["permissionDecisionReason"] = verdict.reason
        else:
            body = {"decision": "block", "reason": verdict.reason}
    if verdict.context:
        specific["additionalContext"] = verdict.context[:_LONGEST_CONTEXT]
    if verdict.updated_input is not None and verdict.decision is not Decision.DENY:
        specific["updatedInput"] = verdict.updated_input
    if specific:
        body["hookSpecificOutput"] = {"hookEventName": kind, **specific}
    if verdict.notice:
        body["systemMessage"] = verdict.notice
    return body


def _read(data: bytes) -> _Payload:
    if len(data) > LARGEST_PAYLOAD:
        raise UnreadablePayload("the hook payload is over the limit of 64 MB")
    data = data.removeprefix(codecs.BOM_UTF8)
    if not data or data.isspace():
        raise UnreadablePayload("the hook payload is empty")
    try:
        return decode_with_halves(_decode, data)
    except msgspec.ValidationError as error:
        raise UnreadablePayload(f"the hook payload has a wrong type: {error}") from None
    except msgspec.DecodeError as error:
        raise UnreadablePayload(f"the hook payload is not valid JSON: {error}") from None
    except UnicodeDecodeError:
        raise UnreadablePayload("the hook payload is not valid UTF-8") from None
    except RecursionError:
        raise UnreadablePayload("the hook payload is nested too deeply") from None


def _name(text: str | None) -> str:
    """An id or a name, cut to a size that can be stored and still told from all others."""
    if text is None or len(text) <= _LONGEST_NAME:
        return text or ""
    return f"{text[:128]}~{hashlib.sha256(text.encode()).hexdigest()}"


def _command(tool: str, tool_input: dict[str, Any]) -> str | None:
    command = tool_input.get("command") if tool in SHELL_TOOLS else None
    if command is None or isinstance(command, str):
        return command
    raise UnreadablePayload("the hook payload has a wrong type: tool_input.command is not text")


def _target(tool_input: dict[str, Any], cwd: str) -> str | None:
    for field in _PATH_FIELDS:
        if isinstance(path := tool_input.get(field), str) and path:
            return os.path.join(cwd, expand_home(path))
    return None
