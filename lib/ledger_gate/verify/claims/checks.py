"""The hooks of the claim check. Stops are counted here, because not every client caps them."""

from typing import TYPE_CHECKING

from governed_agents.secrets import redact
from ledger_gate.core.actions import Delegate
from ledger_gate.core.context import Checks, Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.core.verdicts import PASS, Decision, Verdict
from ledger_gate.verify import table
from ledger_gate.verify.claims import repeats, weakening
from ledger_gate.verify.claims.model import UNSEEN_SUBAGENT, Topic
from ledger_gate.verify.claims.receipt import receipt
from ledger_gate.verify.claims.records import Records, Turn

if TYPE_CHECKING:
    from ledger_gate.verify.claims.evidence import Finding

_SENT_BACK = "ledger-gate: your message claims more than this session shows."
_WHAT_TO_DO = "Make it true and check it, or say plainly what is not done or not checked."
_LONGEST_QUOTE = 100
_MOST_CLAIMS = 20


def on_prompt(event: Event, context: Context) -> Verdict | None:
    # Some clients deliver a send-back as a prompt.
    if event.typed_by_person and _SENT_BACK not in event.prompt:
        from ledger_gate.verify.claims import admissions

        turn = Turn(context.now)
        turn.may_weaken_tests = admissions.names_weakening(event.prompt)
        turn.may_remove_tests = admissions.asks_to_remove(event.prompt)
        records = Records(context.writing(), event.session_id)
        records.save_turn("", turn, context.now)
        repeats.forget(records)
        weakening.forget(records)
        if admissions.reports_a_run(event.prompt):
            _note_unseen_work(event, context, "the person's own run")
    elif not event.typed_by_person:
        from ledger_gate.verify.claims.late_results import from_notice

        from_notice(event, context)
    return _tell_parent(event, context)


def on_session_start(event: Event, context: Context) -> None:
    """A session that goes on under a new id has a past that nobody recorded."""
    is_known = Records(context.database, event.session_id).turn("").began
    if event.start_source in ("resume", "fork", "compact") and not is_known:
        _note_unseen_work(event, context, "the session's earlier work")


def _note_unseen_work(event: Event, context: Context, name: str) -> None:
    from ledger_gate.verify.claims.watching import note_unseen_work

    note_unseen_work(event, context, name)


def on_subagent_start(event: Event, context: Context) -> None:
    """Its calls will be seen. If it is resumed, this begins a new turn."""
    Records(context.writing(), event.session_id).forget_runs(Topic.ANY, UNSEEN_SUBAGENT)
    _save(event, context, Turn(context.now))


def before_tool(event: Event, context: Context) -> None:
    from ledger_gate.verify.claims.watching import before_call

    before_call(event, context)


def after_tool(event: Event, context: Context) -> Verdict | None:
    if isinstance(event.action, Delegate):
        return _tell_parent(event, context)
    from ledger_gate.verify.claims.watching import after_call

    return after_call(event, context)


def on_stop(event: Event, context: Context) -> Verdict | None:
    turn = Records(context.database, event.session_id).turn("")
    verdict = _judge(event, context, turn) or PASS
    if verdict.decision is Decision.DENY:
        return verdict
    if given := receipt(event, context, turn):
        turn.reported = context.now
        _save(event, context, turn)
        verdict = verdict.combine(given)
    return None if verdict is PASS else verdict


def on_subagent_stop(event: Event, context: Context) -> Verdict | None:
    # A compaction stops with no type, and a contract has its own evidence.
    if not event.agent_type or table.find(
        context.database, event.session_id, agent_id=event.agent_id
    ):
        return None
    return _judge(event, context, Records(context.database, event.session_id).turn(event.agent_id))


def _judge(event: Event, context: Context, turn: Turn) -> Verdict | None:
    from ledger_gate.verify.claims.message import claims_in

    # Without the database there is neither evidence nor a count of send-backs.
    if context.storage_fault or not (claims := claims_in(event.last_message)):
        return None
    from ledger_gate.verify.claims.evidence import Evidence

    found = filter(None, map(Evidence(event, context).against, claims[:_MOST_CLAIMS]))
    if not (findings := list({finding.evidence: finding for finding in found}.values())):
        return None
    detail = {"claims": [{"topic": f.claim.topic.value, "cause": f.cause} for f in findings]}
    summary = "; ".join(finding.evidence for finding in findings)
    told = _by_sentence(findings)
    if not turn.is_sent_back:
        turn.is_sent_back = True
        _save(event, context, turn)
        reason = "\n".join([_SENT_BACK, *(f"- {each}." for each in told), _WHAT_TO_DO])
        return Verdict(Decision.DENY, "claim-sent-back", reason, detail=detail, summary=summary)
    who = f"subagent {event.agent_id}" if event.agent_id else "the agent"
    notice = f"ledger-gate: {who} was sent back and still says {'; '.join(told)}."
    if event.agent_id:
        from ledger_gate.clients import transcripts

        turn.for_parent, turn.started_by = notice, transcripts.subagent(event).tool_use_id or ""
        _save(event, context, turn)
    shown = "" if event.agent_id else notice
    return Verdict(rule="claim-insisted", reason=summary, notice=shown, detail=detail)


def _by_sentence(findings: "list[Finding]") -> list[str]:
    """A sentence that makes several claims is quoted once."""
    evidence: dict[str, list[str]] = {}
    for finding in findings:
        evidence.setdefault(finding.claim.words, []).append(finding.evidence)
    return [
        f'"{redact(words)[:_LONGEST_QUOTE]}", but {", and ".join(against)}'
        for words, against in evidence.items()
    ]


def _tell_parent(event: Event, context: Context) -> Verdict | None:
    """A client need not show the person a subagent's own notices, so they are given here too."""
    told = []
    for agent_id, turn in Records(context.database, event.session_id).turns_for_parent().items():
        is_due = event.kind is Kind.PROMPT or turn.started_by in ("", event.tool_use_id)
        if is_due and agent_id != event.agent_id:
            told.append(turn.for_parent)
            turn.for_parent = ""
            Records(context.writing(), event.session_id).save_turn(agent_id, turn, context.now)
    notice = "\n".join(told)
    return Verdict(context=f"{notice} Check its work yourself.", notice=notice) if told else None


def _save(event: Event, context: Context, turn: Turn) -> None:
    Records(context.writing(), event.session_id).save_turn(event.agent_id, turn, context.now)


CHECKS: Checks = {
    Kind.SESSION_START: on_session_start,
    Kind.PROMPT: on_prompt,
    Kind.BEFORE_TOOL: before_tool,
    Kind.AFTER_TOOL: after_tool,
    Kind.TOOL_FAILED: after_tool,
    Kind.SUBAGENT_START: on_subagent_start,
    Kind.SUBAGENT_STOP: on_subagent_stop,
    Kind.STOP: on_stop,
}
