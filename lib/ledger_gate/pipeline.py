"""The one path of every event: checks, then a verdict, then its record."""

import sys
import time
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from msgspec.structs import replace

from ledger_gate.base import faults
from ledger_gate.clients.claude.names import AGENT_TOOLS
from ledger_gate.config.settings import CONFIG
from ledger_gate.config.switch_table import GUARD, VERIFY
from ledger_gate.config.switches import is_on
from ledger_gate.config.verify import RUN_OPTION
from ledger_gate.core.context import Call, Checks, Context, NeedsOwnProcess
from ledger_gate.core.events import BLOCKING, SELF_TEST_SESSION, Event, Kind
from ledger_gate.core.verdicts import PASS, Decision, Verdict
from ledger_gate.store import journal, local
from ledger_gate.store.sqlite import SqliteDatabase


class Feature(NamedTuple):
    module: str  # holds CHECKS, and is imported only once it applies
    applies: Callable[[Event, Context], bool]
    on_fault: Decision  # before a tool call; at any other hook a fault passes
    field: str = ""  # the column of the record that holds its own outcome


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
    return event.client == "claude" and _is_local(context) and not _in_a_run(event, context)


def _starting(event: Event, _context: Context) -> bool:
    return event.kind is Kind.SESSION_START


# The first denial ends the list, so nobody is told to consult and retry a forbidden call.
FEATURES = (
    Feature("health.checks", _starting, Decision.PASS),
    Feature("verify.sandbox", _in_a_run, Decision.DENY, "sandbox"),
    Feature("guard.checks", _guarding, Decision.ASK, "guard"),
    Feature("verify.checks", _delegating, Decision.PASS, "verification"),
    Feature("consult.checks", _has_ledger, Decision.DENY, "gate"),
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
    if event.kind is Kind.SESSION_START:  # where health tells of faults
        from ledger_gate.documents import reload_if_faulty

        reload_if_faulty()

    def on(database: SqliteDatabase, trouble: str) -> Verdict:
        context = Context(event, call, snapshot.value, database)
        if trouble and database.is_in_memory:
            context.require_own_process()  # which may wait longer for a lock
            context.storage_fault = trouble
        try:
            verdict, outcomes = _run_checks(event, context)
            if verdict.rule or event.kind in _ALWAYS_RECORDED:
                entry = _entry(event, context, verdict, outcomes, snapshot.revision)
                entry.microseconds = int((time.perf_counter() - started) * 1e6)
                verdict = _record_once(context, entry, verdict)
            has_written = context.is_writing and not database.is_in_memory
            context.commit()
        finally:
            context.undo()
        if has_written:
            faults.clear(faults.STORAGE)
        return _with_trouble(event, context, verdict, trouble) if trouble else verdict

    return on(record_in, "") if record_in else local.with_database(on)


@cache
def _checks_of(module: str) -> Checks:
    checks: Checks = import_module(f"ledger_gate.{module}").CHECKS
    return checks


def _run_checks(event: Event, context: Context) -> tuple[Verdict, dict[str, Any]]:
    """The verdict, and each feature's own outcome by its field."""
    verdict, outcomes = PASS, {}
    for feature in FEATURES:
        if feature.applies(event, context) and (found := _run(feature, event, context)):
            if feature.field and found.rule:
                outcomes[feature.field] = found.outcome or found.rule
            verdict = found if verdict is PASS else verdict.combine(found)
            if verdict.decision is Decision.DENY:
                break
    return verdict, outcomes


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


def _entry(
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
        subject=journal.subject_of(event),
        input_hash=journal.input_hash_of(event),
        policy_hash=detail.pop("policy_hash", revision),
        via=context.call.via,
        detail=detail,
        **outcomes,
    )


def _record_once(context: Context, entry: journal.Entry, verdict: Verdict) -> Verdict:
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


def _with_trouble(event: Event, context: Context, verdict: Verdict, trouble: str) -> Verdict:
    notice = f"ledger-gate is degraded: {trouble}."
    if context.storage_fault:
        notice += " Meanwhile the gate passes, and no contract is checked."
    if verdict.decision is not Decision.PASS:
        verdict = replace(verdict, reason=f"{verdict.reason}\n{notice}")
    # An agent that is handed a subagent's report must not take it for verified.
    gets_report = event.tool in AGENT_TOOLS or event.kind is Kind.PROMPT
    return verdict.combine(Verdict(notice=notice, context=notice if gets_report else ""))
