"""What a session's calls changed on this machine, and undoing it."""

from ledger_gate.undo import undoing
from ledger_gate.undo.reports import ChangeReport, PlanReport, report_change
from ledger_gate.web.endpoint import Asked, Body, Router
from ledger_gate.web.errors import HttpError
from ledger_gate.workspace.changes import with_id

local = Router("/api/admin/changes")


class OfSession(Body, frozen=True):
    session: str
    call: str = ""  # only the changes of this call


class One(Body, frozen=True):
    id: int


class Undoing(Body, frozen=True):
    id: int
    agreed: PlanReport | None = None  # the plan that the user saw


@local.route("GET", "")
def changes(_asked: Asked, query: OfSession) -> list[ChangeReport]:
    """A session's calls that changed files, newest first."""
    store, found = undoing.recorded() or (None, [])
    own = [change for change in found if query.session in change.sessions]
    own = [change for change in own if query.call in ("", change.call_key)]
    return [report_change(store, change) for change in own] if store else []


@local.route("GET", "/diff")
def diff(_asked: Asked, query: One) -> ChangeReport:
    """One change with its diff. Secrets are masked."""
    store, found = undoing.recorded() or (None, [])
    change = with_id(found, query.id)
    assert store
    return report_change(store, change, with_diff=True)


@local.route("POST", "/undo")
def undo(_asked: Asked, body: Undoing) -> PlanReport:
    """The plan for undoing a change. Send it back as `agreed` to carry it out."""
    report = undoing.undo(undoing.Request(body.id), lambda plan: plan == body.agreed)
    if body.agreed and not report.applied:
        raise HttpError(409, "The files have changed since. Open it again.", code="stale-edit")
    return report
