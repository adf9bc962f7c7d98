"""Claude Code's hook payloads and replies."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from ledger_gate.clients.arguments import Arguments
from ledger_gate.clients.claude import tools
from ledger_gate.clients.payloads import (
    Reply,
    UnreadablePayload,
    bounded_name,
    read_payload,
    response_text,
)
from ledger_gate.core.actions import Action, Shell
from ledger_gate.core.events import BLOCKING, NO_SESSION, Event, Kind, Result
from ledger_gate.core.verdicts import Decision, Verdict

_LONGEST_CONTEXT = 10_000  # past this the client shows the model a preview instead
_MACHINE_PROMPTS = (
    *("<task-notification", "<agent-message", "<teammate-message", "<cross-session-message"),
    "Another Claude session sent a message",
)
_PEOPLE = (None, "user", "sdk")  # as a prompt's `source`; the others are wake-ups and notices
_EXIT_CODE = re.compile(r"Exit code (\d{1,3})\b")


class _Server(msgspec.Struct):
    source: str | None = None


class _Scheduled(msgspec.Struct):
    prompt: str | None = None


class Payload(msgspec.Struct):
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
    duration_ms: Any = None
    prompt: str | None = None
    source: str | None = None
    last_assistant_message: str | None = None
    session_crons: list[_Scheduled] | None = None


_decode = msgspec.json.Decoder(Payload).decode


def decode(data: bytes) -> Payload:
    return read_payload(_decode, data)


def parse(data: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "") -> Event:
    return to_event(decode(data), expected, fallback_cwd, "claude", tools.action_of)


def to_event(
    sent: Payload,
    expected: tuple[Kind, ...],
    fallback_cwd: str,
    client: str,
    action_of: Callable[[str, Arguments, str], Action],
) -> Event:
    """Also for the clients that borrow this format, and have tools of their own."""
    named = sent.hook_event_name or expected[0]
    kind = next((kind for kind in expected if kind == named), None)
    if kind is None:
        raise UnreadablePayload(f"this hook is for {expected[0]}, but got another event")
    if kind in BLOCKING and not sent.tool_name:
        raise UnreadablePayload("the hook payload has no tool_name")
    tool, prompt = bounded_name(sent.tool_name), sent.prompt or ""
    given = Arguments(sent.tool_input or {}, sent.cwd or fallback_cwd)
    source = (sent.mcp_server and sent.mcp_server.source) or ""
    action = action_of(tool, given, source) if tool else None
    return Event(
        kind=kind,
        client=client,
        session_id=bounded_name(sent.session_id) or NO_SESSION,
        agent_id=bounded_name(sent.agent_id),
        agent_type=bounded_name(sent.agent_type),
        cwd=given.cwd,
        transcript_path=sent.transcript_path or "",
        model=bounded_name(sent.model) if isinstance(sent.model, str) else "",
        permission_mode=sent.permission_mode or "",
        tool=tool,
        tool_use_id=bounded_name(sent.tool_use_id),
        tool_input=given.fields,
        action=action,
        target=tools.target_of(tool, given),
        result=_result(kind, sent, action),
        prompt=prompt,
        typed_by_person=kind is Kind.PROMPT and sent.source in _PEOPLE and is_typed(prompt),
        start_source=sent.source or "",
        last_message=sent.last_assistant_message or "",
        scheduled_prompts=_scheduled_prompts(sent, given),
        agent_transcript_path=sent.agent_transcript_path or "",
    )


def recorded_call(client: str, call_id: str, tool: str, given: dict[str, Any], cwd: str) -> Event:
    """A call of a transcript, in the users' vocabulary, as a hook would have been told of it."""
    sent = Payload(tool_name=tool, tool_use_id=call_id, tool_input=given)
    try:
        return to_event(sent, (Kind.BEFORE_TOOL,), cwd, client, tools.action_of)
    except UnreadablePayload:  # the model wrote it wrongly
        return Event(kind=Kind.BEFORE_TOOL, client=client, tool=tool, tool_use_id=call_id)


def is_typed(prompt: str) -> bool:
    """Whether a person wrote this prompt. Their opening marks the client's own."""
    return not prompt.lstrip().startswith(_MACHINE_PROMPTS)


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
    if result := verdict.updated_result:
        # The client ignores a replacement that lacks the shape of the tool's own response.
        key = "stdout" if "stdout" in result.fields else "content"
        specific["updatedToolOutput"] = result.fields | {key: result.text}
    if specific:
        body["hookSpecificOutput"] = {"hookEventName": kind, **specific}
    if verdict.notice:
        body["systemMessage"] = verdict.notice
    return body


def _scheduled_prompts(sent: Payload, given: Arguments) -> tuple[str, ...]:
    if sent.tool_name in ("CronCreate", "ScheduleWakeup") and (prompt := given.text("prompt")):
        return (prompt,)
    return tuple(each.prompt or "" for each in sent.session_crons or ())


def _result(kind: Kind, sent: Payload, action: Action | None) -> Result:
    is_timed = isinstance(sent.duration_ms, int | float) and abs(sent.duration_ms) < 2**53
    seconds = sent.duration_ms / 1000 if is_timed else None
    if kind is Kind.TOOL_FAILED:
        ended = _EXIT_CODE.match(sent.error or "")
        exit_code = int(ended[1]) if ended else None
        return Result(sent.error or "", exit_code, bool(sent.is_interrupt), seconds=seconds)
    if kind is not Kind.AFTER_TOOL:
        return Result()
    fields = sent.tool_response if isinstance(sent.tool_response, dict) else {}
    is_launched = fields.get("status") == "async_launched"
    continues_as = fields.get("agentId" if is_launched else "backgroundTaskId") or ""
    interrupted = bool(fields.get("interrupted"))
    has_ended = isinstance(action, Shell) and not (
        action.in_background or continues_as or interrupted
    )
    text = response_text(sent.tool_response)
    return Result(text, 0 if has_ended else None, interrupted, str(continues_as), seconds, fields)
