"""Codex's hook payloads and replies. They follow Claude Code's, and are read more strictly."""

import re

import msgspec
from msgspec.structs import replace

from ledger_gate.clients.arguments import Arguments
from ledger_gate.clients.claude import wire
from ledger_gate.clients.claude.tools import action_of
from ledger_gate.clients.codex import tools
from ledger_gate.clients.payloads import Reply, bounded_name, read_payload
from ledger_gate.core.actions import Delegate, Shell
from ledger_gate.core.events import Event, Kind, Result
from ledger_gate.core.verdicts import Decision, Verdict

_STOPS = (Kind.STOP, Kind.SUBAGENT_STOP)
_MACHINE_PROMPTS = ("<hook_prompt", "<subagent_notification")


class _Payload(wire.Payload):
    parent_tool_use_id: str | None = None  # on a patch that was sent through the shell


_decode = msgspec.json.Decoder(_Payload).decode


def parse(data: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "") -> Event:
    sent = read_payload(_decode, data)
    if sent.tool_name:
        given = Arguments(sent.tool_input or {}, sent.cwd or fallback_cwd)
        sent.tool_name, sent.tool_input = tools.in_vocabulary(sent.tool_name, given)
    event = wire.to_event(sent, expected, fallback_cwd, "codex", action_of)
    if sent.parent_tool_use_id:
        return replace(event, part_of=bounded_name(sent.parent_tool_use_id))
    if event.typed_by_person and (event.agent_id or event.prompt.startswith(_MACHINE_PROMPTS)):
        return replace(event, typed_by_person=False)
    return _with_ending(event) if event.kind is Kind.AFTER_TOOL else event


def render(kind: Kind, verdict: Verdict) -> Reply:
    """Any key that Codex does not expect voids the whole reply, and then the tool runs."""
    if kind is Kind.BEFORE_TOOL and verdict.decision is not Decision.PASS:
        reason = verdict.reason or verdict.rule  # as does an `ask`, or a denial with no reason
        return wire.render(kind, Verdict(Decision.DENY, reason=reason))
    if kind in _STOPS:
        verdict = replace(verdict, context="")
    if result := verdict.updated_result:  # the reason of a block takes the output's place
        verdict = replace(verdict, decision=Decision.DENY, reason=result.text, updated_result=None)
    body = wire.reply_body(Kind.AFTER_TOOL if kind is Kind.TOOL_FAILED else kind, verdict)
    if verdict.updated_input is not None:
        # It takes a new input only with this word, which here skips no approval.
        body["hookSpecificOutput"]["permissionDecision"] = "allow"
    return Reply(msgspec.json.encode(body) if body else b"")


def _with_ending(event: Event) -> Event:
    text = event.result.text
    if isinstance(event.action, Delegate):  # it only starts the subagent
        started = re.search(r'"(?:agent_id|task_name)":\s*"([^"]+)"', text)
        return replace(event, result=Result(text, continues_as=started[1] if started else ""))
    if event.tool.endswith("wait_agent"):  # this is what hands the parent a report
        return replace(event, action=Delegate("", "", ""))
    if not isinstance(event.action, Shell):
        return event
    from ledger_gate.clients.codex.transcripts import exit_code

    code = exit_code(event.transcript_path, event.tool_use_id)
    return replace(event, kind=Kind.TOOL_FAILED if code else event.kind, result=Result(text, code))
