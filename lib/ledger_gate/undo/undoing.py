"""Undoing, as the command and the console ask for it."""

from collections.abc import Callable
from typing import NamedTuple

from ledger_gate.base import faults
from ledger_gate.base.errors import UserError
from ledger_gate.undo.reports import PlanReport, path_text, report_plan
from ledger_gate.workspace import calls, changes
from ledger_gate.workspace.changes import Change
from ledger_gate.workspace.open_calls import open_calls
from ledger_gate.workspace.plan import Plan
from ledger_gate.workspace.planning import SECONDS, plan_undo
from ledger_gate.workspace.restore import one_at_a_time, restore
from ledger_gate.workspace.store import FAILURES, Store, existing_store, open_store

_ONLY_ITS_OWN = "an agent may undo only its own session's changes"


class Request(NamedTuple):
    change: int | None = None  # the last one, if None
    and_later: bool = False
    paths: tuple[str, ...] = ()
    folder: str | None = None  # whose project the last change is looked for in
    by_agent: bool = False


def recorded() -> tuple[Store, list[Change]] | None:
    """All changes, with what calls that are still running have done so far."""
    if (store := existing_store()) is None:
        return None
    try:
        calls.end_abandoned(store)
        calls.catch_up(store, SECONDS)
    except FAILURES:  # on a full disk, what is recorded can still be read
        pass
    return store, changes.all_changes(store)


def undo(request: Request, agrees: Callable[[PlanReport], bool]) -> PlanReport:
    try:
        store = open_store()
        calls.end_abandoned(store)
        with one_at_a_time(store):
            return _undo(store, request, agrees)
    except FAILURES as error:
        cause = faults.disk_trouble() or error
        advice = "Nothing is lost: mend that, and run the same undo again."
        raise UserError(f"the undo store failed ({cause}). {advice}", "undo-store") from None


def _undo(store: Store, request: Request, agrees: Callable[[PlanReport], bool]) -> PlanReport:
    session = _session_asking(store) if request.by_agent else None
    plan = _plan(store, request, session)
    if session is not None:
        _require_its_own(plan.changes, session)
    report = report_plan(store, plan)
    if agrees(report):
        report.applied = True
        outcome = restore(store, plan, session or "")
        report.id = outcome.change
        report.failed = {path_text(path): cause for path, cause in outcome.failed.items()}
        if request.change is None and plan.is_whole and not plan.steps:
            changes.pass_over(store, plan.changes[0])
    return report


def _session_asking(store: Store) -> str:
    """An agent's command runs inside a call, which says whose it is."""
    asking = {call.session_id for call in open_calls(store) if call.runs_undo}
    if len(asking) == 1:
        return asking.pop()
    advice = (
        "Another session is running an undo too: try again, or ask the user."
        if asking
        else "Run `ledger-gate undo` directly, not from a script or in the background."
    )
    raise UserError(
        f"{_ONLY_ITS_OWN}, and it is not clear whose call this is. {advice}", "user-only"
    )


def _require_its_own(chosen: list[Change], session: str) -> None:
    if any(session not in change.sessions for change in chosen):
        advice = "Ask the user to run this in their terminal."
        raise UserError(f"{_ONLY_ITS_OWN}. {advice}", "user-only")
    if any(change.is_doubtful for change in chosen):
        raise UserError("this change may be somebody else's. Leave it to the user.", "user-only")


def _plan(store: Store, request: Request, session: str | None) -> Plan:
    known, paths = changes.all_changes(store), list(request.paths)
    if request.change is None:
        here = known if paths else changes.around(store, known, request.folder)
        own = [change for change in here if session is None or session in change.sessions]
        plans = (plan_undo(store, [each], paths) for each in changes.waiting(store, own, paths))
        last = next(plans)
        # Undoing some paths leaves a change open, so only the disk tells how far back they are.
        is_back = paths and not (last.steps or last.unsaved)
        return next((plan for plan in plans if plan.steps), last) if is_back else last
    first = changes.with_id(known, request.change)
    chosen = changes.from_on(store, known, first) if request.and_later else [first]
    for path in paths:
        if changes.touching(store, [path]).isdisjoint(change.id for change in chosen):
            raise UserError(f"change {first.id} did not touch {path!r}.", "no-change")
    return plan_undo(store, chosen, paths)
