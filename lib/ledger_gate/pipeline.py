"""The one path of every event: checks, then a verdict, then its record."""

import sys
import time
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import NamedTuple

from msgspec.structs import replace

from ledger_gate.client.names import AGENT_TOOLS
from ledger_gate.client.wire import BLOCKING
from ledger_gate.context import Call, Checks, Context, NeedsOwnProcess
from ledger_gate.delegation.settings import RUN_OPTION
from ledger_gate.events import SELF_TEST_SESSION, Event, Kind
from ledger_gate.evidence import faults, journal
from ledger_gate.policy.config import CONFIG
from ledger_gate.policy.switch_table import GUARD, VERIFY
from ledger_gate.policy.switches import is_on
from ledger_gate.store import local
from ledger_gate.store.sqlite import SqliteDatabase
from ledger_gate.verdicts import PASS, Decision, Verdict


class Feature(NamedTuple):
    module: str  # holds CHECKS, and is imported only once it applies
    applies: Callable[[Event, Context], bool]
    on_fault: Decision  # before a tool call; at any other hook a fault passes


def _in_a_run(_event: Event, context: Context) -> bool:
    # A repository can set the variable, but not the command line of a run's own hooks.
    return bool(context.environment.run) and RUN_OPTION in sys._xoptions


def _governed(_event: Event, context: Context) -> bool:
    return context.config.governance.enabled


def _guarding(event: Event, context: Context) -> bool:
    # Prompt screens and lenses share the guard's policy files, but belong to governance.
    if event.kind is Kind.PROMPT:
        return _governed(event, context)
    return event.kind in BLOCKING and is_on(GUARD)


def _is_local(context: Context) -> bool:
    # Over HTTP no consult or stop is ever reported, and a payload must start no work here.
    return context.call.via != "http"


def _delegating(event: Event, context: Context) -> bool:
    ordinary_call = event.kind is Kind.BEFORE_TOOL and event.tool not in AGENT_TOOLS
    concerned = event.agent_id or not ordinary_call
    return bool(concerned) and is_on(VERIFY) and _is_local(context)


def _advising(event: Event, context: Context) -> bool:
    return _governed(event, context) and event.kind is Kind.PROMPT


def _has_ledger(event: Event, context: Context) -> bool:
    return not event.from_cursor and _is_local(context) and not _in_a_run(event, context)


def _starting(event: Event, _context: Context) -> bool:
    return event.kind is Kind.SESSION_START


# The first denial ends the list, so nobody is told to consult and retry a forbidden call.
FEATURES = (
    Feature("evidence.checks", _starting, Decision.PASS),
    Feature("delegation.sandbox", _in_a_run, Decision.DENY),
    Feature("guard.checks", _guarding, Decision.ASK),
    Feature("delegation.checks", _delegating, Decision.PASS),
    Feature("consult.checks", _has_ledger, Decision.DENY),
    Feature("ledger.checks", _has_ledger, Decision.PASS),
    Feature("advice.checks", _advising, Decision.PASS),
    Feature("advice.told", _starting, Decision.PASS),
)
_ALWAYS_RECORDED = (*BLOCKING, Kind.PROMPT, Kind.SESSION_START)
# A damaged install or bytecode cache raises these, and the preflight knows the cure.
BROKEN_INSTALL = (ImportError, SyntaxError, EOFError)


def decide(event: Event, call: Call, record_in: SqliteDatabase | None = None) -> Verdict:
    """Decide and record. A call that was decided before gets the same verdict, and counts once."""
    started = time.perf_counter()
    snapshot = CONFIG.current()

    def on(database: SqliteDatabase, trouble: str) -> Verdict:
        context = Context(event, call, snapshot.value, database)
        try:
            verdict = _run_checks(event, context)
            if verdict.rule or event.kind in _ALWAYS_RECORDED:
                entry = _entry(event, context, verdict, snapshot.revision)
                entry.microseconds = int((time.perf_counter() - started) * 1e6)
                verdict = _record_once(context, entry, verdict)
            context.commit()
        finally:
            context.undo()
        return _with_trouble(verdict, trouble) if trouble else verdict

    return on(record_in, "") if record_in else local.survive(on)


@cache
def _checks_of(module: str) -> Checks:
    checks: Checks = import_module(f"ledger_gate.{module}").CHECKS
    return checks


def _run_checks(event: Event, context: Context) -> Verdict:
    verdict = PASS
    for feature in FEATURES:
        if feature.applies(event, context) and (found := _run(feature, event, context)):
            verdict = found if verdict is PASS else verdict.combine(found)
            if verdict.decision is Decision.DENY:
                break
    return verdict


def _run(feature: Feature, event: Event, context: Context) -> Verdict | None:
    try:
        check = _checks_of(feature.module).get(event.kind)
        return check(event, context) if check else None
    except (NeedsOwnProcess, *BROKEN_INSTALL):
        raise
    except Exception as error:
        if local.is_storage_failure(error):
            raise
        cause = f"ledger-gate: {faults.report_bug(feature.module, error)}"
        decision = feature.on_fault if event.kind in BLOCKING else Decision.PASS
        return Verdict(decision, "fault", f"{cause}. Ask the user to run `ledger-gate doctor`.")


def _entry(event: Event, context: Context, verdict: Verdict, revision: str) -> journal.Entry:
    detail = dict(verdict.detail)
    if context.call.fault:
        detail["fault"] = context.call.fault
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
        session_id=event.session_id,
        agent_id=event.agent_id,
        event=event.kind.value,
        tool=event.tool,
        tool_use_id=event.tool_use_id,
        verdict=verdict.decision.value,
        rule=verdict.rule,
        reason=verdict.reason,
        mode=context.gate.mode.value,
        repo=project.repo if project else "",
        cwd=event.cwd,
        subject=journal.subject_of(event),
        input_hash=journal.input_hash_of(event),
        policy_hash=detail.pop("policy_hash", revision),
        via=context.call.via,
        detail=detail,
    )


def _record_once(context: Context, entry: journal.Entry, verdict: Verdict) -> Verdict:
    # A self-test is no work, and must not make a dead gate look alive.
    if entry.session_id.startswith(SELF_TEST_SESSION) or journal.record(context.writing(), entry):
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


def _with_trouble(verdict: Verdict, trouble: str) -> Verdict:
    notice = f"ledger-gate is degraded: {trouble}."
    if verdict.decision is not Decision.PASS:
        verdict = replace(verdict, reason=f"{verdict.reason}\n{notice}")
    return verdict.combine(Verdict(notice=notice)) if verdict.rule else verdict
