"""Follows a stopped call: it waits for the person, who answers the ask or allows it later."""

import os

from msgspec.structs import replace

from ledger_gate.base.processes import start_detached
from ledger_gate.core.context import Checks, Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.core.record import input_hash
from ledger_gate.core.verdicts import Decision, Verdict
from ledger_gate.store import stops
from ledger_gate.store.stops import Answer


def note(event: Event, context: Context, verdict: Verdict, guards_rule: str) -> bool:
    """After the record of a call that a rule matched. True if the person should hear of it."""
    is_stopped = verdict.rule == guards_rule and verdict.decision is not Decision.PASS
    if verdict.decision is Decision.DENY and not is_stopped:
        if spent := verdict.detail.get("allowed_once"):  # the gate was in the way: it has not run
            stops.set_answer(context.writing(), spent, Answer.ONCE)
        return False
    fingerprint = found.digest if (found := verdict.detail.get("fingerprint")) else ""
    waited_in = stops.end_wait(context.writing(), fingerprint)
    if not is_stopped:
        return False
    is_asked = verdict.decision is Decision.ASK and event.kind is Kind.BEFORE_TOOL
    answer = Answer.OPEN if is_asked else Answer.NONE
    stops.add(context.writing(), context.call.id, _key(event), fingerprint, answer)
    return event.session_id not in waited_in


def announce(context: Context, verdict: Verdict, is_news: bool) -> Verdict:
    """Tells the person's own command, and an agent that cannot ask, the stop's id."""
    if not (stop := stops.id_of(context.database, context.call.id)):
        return verdict
    if is_news and context.config.unattended.on_stop:
        context.commit()  # the new process reads the stop
        start_detached("ledger_gate.daemon.on_stop", str(stop))
    was_ask = verdict.decision is Decision.DENY and verdict.detail.get("guard") == Decision.ASK
    if not was_ask:
        return verdict
    how = f"They can run `ledger-gate allow {stop}` in their own terminal; then repeat this call."
    return replace(verdict, reason=f"{verdict.reason} {how}")


def _after_tool(event: Event, context: Context) -> None:
    if asks := stops.open_asks(context.database, event.session_id, event.agent_id):
        key = _key(event)
        if ran := next((ask for ask in asks if ask["call_key"] == key), None):
            stops.set_answer(context.writing(), ran["id"], Answer.APPROVED)


def _moved_on(event: Event, context: Context) -> None:
    for ask in stops.open_asks(context.database, event.session_id, event.agent_id):
        if (answer := _answer_in_transcript(event, ask["call_key"])) is not Answer.OPEN:
            stops.set_answer(context.writing(), ask["id"], answer)


def _answer_in_transcript(event: Event, call_id: str) -> Answer:
    """A hook after every read would slow them all, so only the transcript shows that one ran."""
    from ledger_gate.clients import transcripts

    if result := transcripts.result_of_call(event, call_id):
        return Answer.APPROVED if result.ran or result.permitted else Answer.REFUSED
    # The client writes a moment later, and names a subagent's transcript only when it stops.
    may_follow = event.kind is Kind.MESSAGE_DONE and os.path.isfile(event.transcript_path)
    return Answer.OPEN if may_follow else Answer.REFUSED


def _key(event: Event) -> str:
    return event.tool_use_id or input_hash(event)


CHECKS: Checks = {
    **dict.fromkeys((Kind.AFTER_TOOL, Kind.TOOL_FAILED), _after_tool),
    **dict.fromkeys((Kind.MESSAGE_DONE, Kind.PROMPT, Kind.STOP, Kind.SUBAGENT_STOP), _moved_on),
}
