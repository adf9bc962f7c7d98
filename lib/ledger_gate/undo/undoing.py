"""Undoing, as the command and the console ask for it."""

from collections.abc import Callable
from typing import NamedTuple

from ledger_gate.base import faults
from ledger_gate.base.errors import UserError
from ledger_gate.undo.reports import PlanReport, report_plan
from ledger_gate.workspace import calls, changes
from ledger_gate.workspace.changes import Change
from ledger_gate.workspace.open_calls import open_calls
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
    chosen = _chosen(store, request, session)
    if session is not None and any(change.session_id != session for change in chosen):
        raise UserError(
            f"{_ONLY_ITS_OWN}. Ask the user to run this in their terminal.", "user-only"
        )
    if session is not None and any(change.kind == "unsure" for change in chosen):
        raise UserError("this change may hold the user's edits. Leave it to them.", "user-only")
    plan = plan_undo(store, chosen, list(request.paths))
    report = report_plan(plan)
    if agrees(report):
        report.applied = True
        outcome = restore(store, plan, session or "")
        report.id = outcome.change
        report.failed = {ascii(path)[1:-1]: cause for path, cause in outcome.failed.items()}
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


def _chosen(store: Store, request: Request, session: str | None) -> list[Change]:
    known, paths = changes.all_changes(store), list(request.paths)
    if request.change is None:
        here = known if paths else changes.around(store, known, request.folder)
        own = [change for change in here if session in (None, change.session_id)]
        return [changes.latest(store, own, paths)]
    first = changes.with_id(known, request.change)
    chosen = changes.from_on(store, known, first) if request.and_later else [first]
    for path in paths:
        if changes.touching(store, [path]).isdisjoint(change.id for change in chosen):
            raise UserError(f"change {first.id} did not touch {path!r}.", "no-change")
    return chosen
