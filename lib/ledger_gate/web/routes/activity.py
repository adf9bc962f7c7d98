"""What the agents did: the overview's figures, decisions, sessions and bypasses."""

import time
from typing import Annotated

from msgspec import Meta
from starlette.responses import Response

from ledger_gate.activity import bypasses, report, search, summary
from ledger_gate.store.database import Row
from ledger_gate.web.endpoint import Asked, Body, Router
from ledger_gate.web.spreadsheet import as_csv

router = Router("/api/admin/activity")
local = Router("/api/admin/activity")

Id = Annotated[int, Meta(ge=0, le=2**53)]
Limit = Annotated[int, Meta(ge=1, le=1000)]

_MOST_EXPORTED = 50_000


class Period(Body, frozen=True):
    steps: Annotated[int, Meta(ge=1, le=400)] = 24
    step_hours: Annotated[int, Meta(ge=1, le=168)] = 1
    utc_offset_hours: Annotated[int, Meta(ge=-14, le=14)] = 0
    team: str = ""


class Paging(search.Wanted, frozen=True, kw_only=True):
    limit: Limit = 100
    before: Id = 0
    after: Id = 0


class Whose(Body, frozen=True):
    limit: Limit = 100
    developer: str = ""
    team: str = ""


class Recent(Body, frozen=True):
    hours: Annotated[int, Meta(ge=1, le=87_600)] = 168
    limit: Limit = 200
    team: str = ""


class Hours(Body, frozen=True):
    hours: Annotated[int, Meta(ge=1, le=87_600)] = 168


@local.route("GET", "/report")
def count(asked: Asked, query: Hours) -> report.Report:
    """What `ledger-gate report` shows."""
    return report.report(asked.database, time.time() - query.hours * 3600)


@router.route("GET", "/summary")
def summarize(asked: Asked, query: Period) -> summary.Summary:
    """Verdicts over time, top rules, consults and timings. The last step holds the present."""
    hour = int(time.time() // 3600)
    last_start = hour - (hour + query.utc_offset_hours) % query.step_hours
    first = last_start - (query.steps - 1) * query.step_hours
    return summary.summarize(asked.database, first, query.step_hours, query.steps, query.team)


@router.route("GET", "/decisions")
def decisions(asked: Asked, query: Paging) -> search.Page:
    """Matching decisions. A page may be short or empty and still have an `older` one."""
    return search.find(asked.database, query, query.limit, query.before, query.after)


@router.route("GET", "/decisions.csv")
def export(asked: Asked, query: search.Wanted) -> Response:
    """The newest 50,000 matching decisions as CSV. X-Truncated says whether there are more."""
    rows: list[Row] = []
    older: int | None = 0
    while older is not None and len(rows) < _MOST_EXPORTED:
        page = search.find(asked.database, query, _MOST_EXPORTED - len(rows), older)
        rows += page.decisions
        older = page.older
    headers = {
        "Content-Disposition": 'attachment; filename="decisions.csv"',
        "X-Truncated": str(older is not None).lower(),
    }
    return Response(as_csv(rows), headers=headers, media_type="text/csv")


@router.route("GET", "/names")
def names(asked: Asked) -> dict[str, list[str]]:
    """The rules, tools, developers and teams that occur in the journal."""
    return search.names(asked.database)


@router.route("GET", "/sessions")
def sessions(asked: Asked, query: Whose) -> list[Row]:
    """The sessions that were active last, with their totals."""
    return search.sessions(asked.database, query.limit, query.developer, query.team)


@router.route("GET", "/bypasses")
def review(asked: Asked, query: Recent) -> list[bypasses.BypassGroup]:
    """Who skipped the gate, by session and place, most recent first."""
    since = time.time() - query.hours * 3600
    groups = bypasses.review(asked.database, since)
    if query.team:
        theirs = search.sessions_of_team(asked.database, query.team, since)
        groups = [group for group in groups if (group.session_id, group.developer) in theirs]
    return groups[: query.limit]
