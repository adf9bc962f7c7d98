"""What is kept of an event: its row in the journal."""

from typing import Any

import msgspec
from msgspec.structs import replace

from governed_agents.secrets import redact
from ledger_gate.base.hashing import keyed_hash
from ledger_gate.core.actions import Delegate
from ledger_gate.core.context import Context
from ledger_gate.core.events import SELF_TEST_SESSION, Event, Kind
from ledger_gate.core.verdicts import Decision, Verdict
from ledger_gate.store import journal

_LONGEST_SUBJECT = 16_384
# What a call is about, where it names neither a command nor a path. Never a prompt.
_SUBJECT_FIELDS = ("query", "url", "pattern", "skill")


def subject_of(event: Event) -> str:
    action = event.action
    about = action.agent_type if isinstance(action, Delegate) else event.command or event.target
    for field in _SUBJECT_FIELDS:
        about = about or event.tool_input.get(field)
    return redact(about[:_LONGEST_SUBJECT]) if isinstance(about, str) else ""


def input_hash(event: Event) -> str:
    if event.kind is Kind.PROMPT:
        return keyed_hash(event.prompt.encode())
    return keyed_hash(msgspec.json.encode(event.tool_input)) if event.tool else ""


def entry_for(
    event: Event, context: Context, verdict: Verdict, outcomes: dict[str, Any], revision: str
) -> journal.Entry:
    detail = dict(verdict.detail)
    if fault := context.storage_fault or context.call.fault:
        detail["fault"] = fault
    if event.model:
        detail["model"] = event.model
    if context.is_writing and verdict.context and event.kind is not Kind.PROMPT:
        detail["context"] = verdict.context  # state has moved on, so a retry could not rebuild it
    project = context.project
    return journal.Entry(
        call_id=context.call.id,
        at=context.now,
        developer=context.call.identity.developer,
        team=context.call.identity.team,
        client=event.client,
        session_id=event.session_id,
        agent_id=event.agent_id,
        event=event.kind.value,
        tool=event.tool,
        tool_use_id=event.tool_use_id,
        verdict=verdict.decision.value,
        rule=verdict.rule,
        reason=verdict.reason,
        summary=verdict.summary,
        mode=context.gate.mode.value,
        repo=project.repo if project else "",
        cwd=event.cwd,
        subject=subject_of(event),
        input_hash=input_hash(event),
        policy_hash=detail.pop("policy_hash", revision),
        via=context.call.via,
        detail=detail,
        **outcomes,
    )


def record_once(context: Context, entry: journal.Entry, verdict: Verdict) -> Verdict:
    """The verdict to give, which is the first one if this call was recorded before."""
    # A self-test is no work, and must not make a dead gate look alive.
    if entry.session_id.startswith(SELF_TEST_SESSION):
        return verdict
    if context.storage_fault:
        journal.record_later(entry)
        return verdict
    if journal.record(context.writing(), entry):
        return verdict
    # The daemon decided this call and died before its answer arrived.
    context.undo()
    first = journal.recorded(context.database, entry.call_id)
    return replace(
        verdict,
        decision=Decision(first.verdict),
        rule=first.rule,
        reason=first.reason,
        context=first.detail.get("context", verdict.context),
    )
