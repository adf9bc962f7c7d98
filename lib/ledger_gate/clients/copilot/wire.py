"""Copilot CLI's hook payloads, as sent to hooks that have Claude Code's names, and its replies."""

import re
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from ledger_gate.clients.claude import wire
from ledger_gate.clients.copilot import tools
from ledger_gate.clients.payloads import Reply, read_payload
from ledger_gate.core.actions import Delegate, Shell
from ledger_gate.core.events import Event, Kind, Result
from ledger_gate.core.verdicts import Decision, Verdict

_SIGNATURE = "ledger-gate"  # a stop that we block comes back as a prompt, which this opens
_MACHINE_PROMPTS = (f"{_SIGNATURE}:", f"{_SIGNATURE} (", "<system_notification")
_EXIT_CODE = re.compile(r"<[^<>\n]* with exit code (-?\d{1,3})>\s*\Z")


class _ToolResult(msgspec.Struct):
    text_result_for_llm: str = ""


class _Payload(wire.Payload):
    tool_input: dict[str, Any] | str | None = None  # type: ignore[assignment]  # a patch is text
    tool_result: _ToolResult | None = None
    timestamp: datetime | int | None = None
    parent_agent_id: str | None = None


_decode = msgspec.json.Decoder(_Payload).decode


def parse(data: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "") -> Event:
    sent = read_payload(_decode, data)
    sent.session_id = sent.parent_agent_id or sent.session_id  # a subagent has an id of its own
    sent.tool_response = sent.tool_result and sent.tool_result.text_result_for_llm
    sent.source = "startup" if sent.source == "new" else sent.source
    sent.tool_name, sent.tool_input = tools.in_vocabulary(
        sent.tool_name or "", sent.tool_input or {}, sent.cwd or fallback_cwd
    )
    event = wire.to_event(sent, expected, fallback_cwd, "copilot", tools.action_of)
    sent_at = _seconds(sent.timestamp)
    match event.kind:
        case Kind.PROMPT if event.agent_id or event.prompt.startswith(_MACHINE_PROMPTS):
            return replace(event, typed_by_person=False)
        case Kind.AFTER_TOOL:
            return _with_ending(event)
        case Kind.STOP if event.agent_id:  # SubagentStop follows
            return replace(event, kind=Kind.MESSAGE_DONE)
        case Kind.STOP if not event.last_message:
            from ledger_gate.clients.copilot.transcripts import closing_message

            return replace(event, last_message=closing_message(event.transcript_path, sent_at))
    return replace(event, sent_at=sent_at)


def _seconds(moment: datetime | int | None) -> float:
    return moment.timestamp() if isinstance(moment, datetime) and moment.tzinfo else 0


def render(kind: Kind, verdict: Verdict) -> Reply:
    """Every key is at the top, the only place where it is read at each event and exit code."""
    body: dict[str, Any] = {}
    reason = verdict.reason
    if verdict.decision is not Decision.PASS and kind is Kind.BEFORE_TOOL:
        body = {"permissionDecision": verdict.decision, "permissionDecisionReason": reason}
    elif verdict.decision is not Decision.PASS:
        signed = reason if reason.startswith(_MACHINE_PROMPTS) else f"{_SIGNATURE}: {reason}"
        body = {"decision": "block", "reason": signed}
    if verdict.context:
        body["additionalContext"] = verdict.context
    if verdict.updated_input is not None and verdict.decision is not Decision.DENY:
        body["modifiedArgs"] = verdict.updated_input
    if result := verdict.updated_result:
        body["modifiedResult"] = {"resultType": "success", "textResultForLlm": result.text}
    stdout = msgspec.json.encode(body) if body else b""
    if verdict.decision is Decision.DENY and kind is Kind.BEFORE_TOOL:
        return Reply(stdout, reason.encode(), 2)  # holds even if something else wrote to stdout
    return Reply(stdout)


def _with_ending(event: Event) -> Event:
    text = event.result.text
    if isinstance(event.action, Delegate) and event.tool_input.get("mode") == "background":
        return replace(event, result=Result(text, continues_as="background"))
    if event.tool == "read_agent":  # this hands the parent a background agent's report
        return replace(event, action=Delegate("", "", ""))
    if not isinstance(event.action, Shell):
        return event
    if (ended := _EXIT_CODE.search(text, max(len(text) - 200, 0))) is None:
        return replace(event, result=Result(text, continues_as="background"))
    code = int(ended[1])
    result = Result(text[: ended.start()], code)
    return replace(event, kind=Kind.TOOL_FAILED if code else event.kind, result=result)
