"""The one path of every event: checks, then a verdict, then its record."""

import sys
import time
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from ledger_gate import experiment
from ledger_gate.base import faults
from ledger_gate.clients import registry
from ledger_gate.config.gate import Mode
from ledger_gate.config.settings import CONFIG
from ledger_gate.config.switch_table import GUARD, UNDO, VERIFY
from ledger_gate.config.switches import is_on
from ledger_gate.config.verify import RUN_OPTION
from ledger_gate.consult.switches import resolve_switches
from ledger_gate.core import record, scheduled
from ledger_gate.core.actions import Delegate, ReadFiles, Search, Shell
from ledger_gate.core.context import Call, Checks, Context, GateSwitches, NeedsOwnProcess
from ledger_gate.core.events import BLOCKING, SELF_TEST_SESSION, Event, Kind
from ledger_gate.core.verdicts import PASS, Decision, Verdict
from ledger_gate.store import local
from ledger_gate.store.sqlite import SqliteDatabase

Outcomes = dict[str, str]  # each step's own, by its field


class Step(NamedTuple):
    name: str  # of its fault, should it fail
    # Its checks, or None where it does not apply. It imports them only where it does.
    checks: Callable[[Event, Context], Checks | None]
    on_fault: Decision = Decision.PASS  # before a tool call; at any other hook a fault passes
    field: str = ""  # the column of the record that holds its own outcome


def _health(event: Event, _context: Context) -> Checks | None:
    if event.kind is not Kind.SESSION_START:
        return None
    from ledger_gate.documents import reload_if_edited
    from ledger_gate.health.checks import CHECKS

    reload_if_edited()
    return CHECKS


def _sandbox(_event: Event, context: Context) -> Checks | None:
    if not _in_a_run(context):
        return None
    from ledger_gate.verify.sandbox import CHECKS

    return CHECKS


def _guard(event: Event, context: Context) -> Checks | None:
    # Prompt screens and lenses share the guard's policy files, but belong to governance.
    is_screened = event.kind is Kind.PROMPT and context.config.governance.enabled
    if not (is_screened or (event.kind in BLOCKING and is_on(GUARD))):
        return None
    from ledger_gate.guard.checks import CHECKS

    return CHECKS


def _masking(event: Event, _context: Context) -> Checks | None:
    if not (event.result.text and isinstance(event.action, Shell | Search) and is_on(GUARD)):
        return None
    from ledger_gate.guard.masking import CHECKS

    return CHECKS


def _answers(event: Event, context: Context) -> Checks | None:
    if event.kind in BLOCKING or not context.is_local:
        return None
    from ledger_gate.guard.stopping import CHECKS

    return CHECKS


def _effects(_event: Event, context: Context) -> Checks | None:
    return dict.fromkeys(BLOCKING, _summarize) if context.is_local else None


def _summarize(_event: Event, context: Context) -> Verdict:
    from ledger_gate.effects.summary import summary_of

    return Verdict(detail={"effects": context.once(summary_of)})


def _changes(event: Event, context: Context) -> Checks | None:
    if event.kind in BLOCKING or not _has_undo(event, context):
        return None
    from ledger_gate.undo.checks import AFTER

    return AFTER


def _restore_point(event: Event, context: Context) -> Checks | None:
    from ledger_gate.effects.summary import may_write

    if not (may_write(event, context) and _has_undo(event, context)):
        return None
    from ledger_gate.undo.checks import BEFORE

    return BEFORE


def _has_undo(event: Event, context: Context) -> bool:
    return is_on(UNDO) and not event.session_id.startswith(SELF_TEST_SESSION) and context.is_local


def _verify(event: Event, context: Context) -> Checks | None:
    is_ordinary = event.kind is Kind.BEFORE_TOOL and not isinstance(event.action, Delegate)
    if (is_ordinary and not event.agent_id) or not (context.is_local and is_on(VERIFY)):
        return None
    from ledger_gate.verify.checks import CHECKS

    return CHECKS


def _consult(event: Event, context: Context) -> Checks | None:
    if not _has_ledger(event, context):
        return None
    from ledger_gate.consult.checks import CHECKS

    return CHECKS


def _ledger(event: Event, context: Context) -> Checks | None:
    if not _has_ledger(event, context):
        return None
    from ledger_gate.ledger.checks import CHECKS

    return CHECKS


def _callers(event: Event, context: Context) -> Checks | None:
    if not (event.kind is Kind.STOP and _has_ledger(event, context) and is_on(VERIFY)):
        return None
    from ledger_gate.ledger.missed_callers import check_callers

    return {Kind.STOP: check_callers}


def _advice(event: Event, context: Context) -> Checks | None:
    if event.kind is Kind.SESSION_START:
        from ledger_gate.advice.told import CHECKS
    elif event.kind is Kind.PROMPT and context.config.governance.enabled:
        from ledger_gate.advice.checks import CHECKS
    else:
        return None
    return CHECKS


def _postponed(event: Event, _context: Context) -> Checks | None:
    if registry.get(event.client).takes_context_before_tool:
        return None
    from ledger_gate.core.postponed import CHECKS

    return CHECKS


def _schedule(_event: Event, context: Context) -> Checks | None:
    return scheduled.CHECKS if context.is_local else None


def _claims(event: Event, context: Context) -> Checks | None:
    if _has_nothing_to_watch(event, context) or not (context.is_local and is_on(VERIFY)):
        return None
    from ledger_gate.verify.claims.checks import CHECKS

    return CHECKS


def _has_nothing_to_watch(event: Event, context: Context) -> bool:
    if context.is_local and event.kind is Kind.BEFORE_TOOL and isinstance(event.action, Shell):
        from ledger_gate.effects.summary import may_write

        return not may_write(event, context)
    return isinstance(event.action, ReadFiles | Search)


def _in_a_run(context: Context) -> bool:
    # A repository can set the variable, but not the command line of a run's own hooks.
    return bool(context.environment.run) and RUN_OPTION in sys._xoptions


def _has_ledger(event: Event, context: Context) -> bool:
    return registry.get(event.client).has_ledger and context.is_local and not _in_a_run(context)


# The first denial ends the list, so nobody is told to consult and retry a forbidden call, and a
# step at the end meets only calls that may run.
STEPS = (
    Step("undo.changes", _changes),  # first, so that later steps know what a call changed
    Step("record.scheduled", _schedule),
    Step("health.checks", _health),
    Step("verify.sandbox", _sandbox, Decision.DENY, "sandbox"),
    Step("guard.checks", _guard, Decision.ASK, "guard"),
    Step("guard.masking", _masking),
    Step("record.effects", _effects),  # before any step takes the database's lock
    Step("verify.checks", _verify, field="verification"),
    Step("ledger.callers", _callers),  # before the receipt, which is for a turn that ends
    Step("verify.claims", _claims, field="verification"),
    Step("consult.checks", _consult, Decision.DENY, "gate"),
    Step("ledger.checks", _ledger),
    Step("advice.checks", _advice),
    Step("record.postponed", _postponed),
    Step("guard.answers", _answers),
)


def _follow_stop(event: Event, context: Context, verdict: Verdict, outcomes: Outcomes) -> Verdict:
    is_recorded = not (context.storage_fault or event.session_id.startswith(SELF_TEST_SESSION))
    if not (is_recorded and ("guard" in outcomes or "fingerprint" in verdict.detail)):
        return verdict
    from ledger_gate.guard import stopping

    # A call that was decided before has let go of the lock, and is noted already.
    guards_rule = outcomes.get("guard", "")
    is_news = context.is_writing and stopping.note(event, context, verdict, guards_rule)
    return stopping.announce(context, verdict, is_news)


def _save_restore_point(event: Event, context: Context, verdict: Verdict, _: Outcomes) -> Verdict:
    if verdict.decision is Decision.DENY:
        return verdict
    context.commit()  # no other hook waits while files are read
    saved = _run(Step("undo.restore_point", _restore_point), event, context)
    return verdict.combine(saved) if saved else verdict


# For a tool call on this machine. Each is given the recorded verdict, and may add words to it.
AFTER_RECORD = (_follow_stop, _save_restore_point)
_ALWAYS_RECORDED = (*BLOCKING, Kind.PROMPT, Kind.SESSION_START)
_CANNOT_ASK = "This needs the user's consent, which this client cannot ask for. Leave it to them."
# A damaged install or bytecode cache raises these, and the preflight knows the cure.
BROKEN_INSTALL = (ImportError, SyntaxError, EOFError)


def decide(sent: Event, call: Call, record_in: SqliteDatabase | None = None) -> Verdict:
    """Decide and record. A call that was decided before gets the same verdict, and counts once."""
    started = time.perf_counter()
    snapshot = CONFIG.current()

    def on(database: SqliteDatabase, trouble: str) -> Verdict:
        event = scheduled.attributed(sent, database)
        context = Context(event, call, snapshot.value, database, _gate_switches)
        if trouble and database.is_in_memory:
            context.require_own_process()  # which may wait longer for a lock
            context.storage_fault = trouble
        try:
            verdict, outcomes = _run_checks(event, context)
            if verdict.rule or event.kind in _ALWAYS_RECORDED:
                entry = record.entry_for(event, context, verdict, outcomes, snapshot.revision)
                entry.microseconds = int((time.perf_counter() - started) * 1e6)
                verdict = record.record_once(context, entry, verdict)
            has_written = context.is_writing and not database.is_in_memory
            for step in AFTER_RECORD if event.kind in BLOCKING and context.is_local else ():
                verdict = step(event, context, verdict, outcomes)
            context.commit()
        finally:
            context.undo()
        if has_written:
            faults.clear(faults.STORAGE)
        return _with_trouble(event, context, verdict, trouble) if trouble else verdict

    return on(record_in, "") if record_in else local.with_database(on)


def _gate_switches(event: Event, context: Context) -> GateSwitches:
    """In an experiment the session's arm sets the mode, unless the user has chosen one."""
    switches = resolve_switches(event, context)
    if not experiment.may_be_running():
        return switches
    from ledger_gate.experiment.arms import arm_in_force

    is_chosen = switches.explicit or switches.mode is not Mode.HARD
    arm = arm_in_force(event, context, "bypass" if switches.bypass else "mode" if is_chosen else "")
    if arm == "B":
        return switches._replace(mode=Mode.FIRST_TOUCH)
    return switches._replace(mode=Mode.ADVISORY, brief=True) if arm == "C" else switches


def _run_checks(event: Event, context: Context) -> tuple[Verdict, Outcomes]:
    verdict, outcomes = PASS, {}
    for step in STEPS:
        if found := _run(step, event, context):
            if step.field and found.rule:
                outcomes[step.field] = found.outcome or found.rule
            if found.decision is Decision.ASK and not registry.get(event.client).can_ask:
                reason = f"{found.reason}\n{_CANNOT_ASK}"
                found = replace(found, decision=Decision.DENY, reason=reason)
            verdict = found if verdict is PASS else verdict.combine(found)
            if verdict.decision is Decision.DENY:
                break
    return _with_addition(event, verdict) if verdict.for_subagent else verdict, outcomes


def _with_addition(event: Event, verdict: Verdict) -> Verdict:
    if not isinstance(event.action, Delegate):
        return verdict
    task = event.action.prompt + verdict.for_subagent
    updated = registry.get(event.client).delegate_input(event, task, verdict.subagent_model)
    return replace(verdict, updated_input=updated)


def _run(step: Step, event: Event, context: Context) -> Verdict | None:
    try:
        checks = step.checks(event, context)
        return checks[event.kind](event, context) if checks and event.kind in checks else None
    except (NeedsOwnProcess, *BROKEN_INSTALL):
        raise
    except Exception as error:
        if local.is_storage_failure(error):
            raise
        cause = f"ledger-gate: {faults.report_bug(step.name, error)}"
        decision = step.on_fault if event.kind in BLOCKING else Decision.PASS
        return Verdict(decision, "fault", f"{cause}. Ask the user to run `ledger-gate doctor`.")


def _with_trouble(event: Event, context: Context, verdict: Verdict, trouble: str) -> Verdict:
    notice = f"ledger-gate is degraded: {trouble}."
    if context.storage_fault:
        notice += " Meanwhile the gate passes, and no contract is checked."
    if verdict.decision is not Decision.PASS:
        verdict = replace(verdict, reason=f"{verdict.reason}\n{notice}")
    # An agent that is handed a subagent's report must not take it for verified.
    gets_report = isinstance(event.action, Delegate) or event.kind is Kind.PROMPT
    return verdict.combine(Verdict(notice=notice, context=notice if gets_report else ""))
