"""What the agents did: the overview's figures, decisions, sessions and bypasses."""

import time
from itertools import islice
from typing import Annotated

from msgspec import Meta
from starlette.responses import Response

from ledger_gate.activity import bypasses, files, report, search, summary, waiting
from ledger_gate.store import stops
from ledger_gate.store.database import Row
from ledger_gate.web.endpoint import Asked, Body, Router
from ledger_gate.web.spreadsheet import as_csv

router = Router("/api/admin/activity")
local = Router("/api/admin/activity")

Id = Annotated[int, Meta(ge=0, le=2**53)]
Limit = Annotated[int, Meta(ge=1, le=1000)]
# A list that is read from the top for each page.
Length = Annotated[int, Meta(ge=1, le=1_000_000)]

_MOST_EXPORTED = 50_000


class Steps(Body, frozen=True):
    """`starts` has the start of each step in seconds since the epoch, with commas between."""

    starts: Annotated[str, Meta(pattern=r"^[0-9]{1,11}(,[0-9]{1,11}){0,99}$")] = "0"
    team: str = ""


class Paging(search.Wanted, frozen=True, kw_only=True):
    limit: Limit = 100
    before: Id = 0
    after: Id = 0


class Period(Body, frozen=True):
    since: search.Since = 0


class OfProject(Period, frozen=True):
    limit: Length = 100
    repo: str = ""


class OfTeam(Period, frozen=True):
    limit: Length = 100
    team: str = ""


class Whose(OfTeam, frozen=True):
    developer: str = ""


@local.route("GET", "/report")
def count(asked: Asked, query: Period) -> report.Report:
    """What `ledger-gate report` shows, with at least the waiting calls that `status` shows."""
    waiting_since = min(query.since, time.time() - waiting.RECENT_SECONDS)
    return report.report(asked.database, query.since, waiting_since)


@local.route("GET", "/files/edited")
def edited(asked: Asked, query: OfProject) -> list[files.EditedFile]:
    """The files that agents edited, most recent first."""
    return files.edited(asked.database, query.since, query.repo, query.limit)


@local.route("GET", "/files/restored")
def restored(_asked: Asked, query: OfProject) -> list[files.RestoredFile]:
    """The files that undo put back, most recent first."""
    return list(islice(files.restored(query.since, query.repo), query.limit))


@router.route("GET", "/summary")
def summarize(asked: Asked, query: Steps) -> summary.Summary:
    """Verdicts over time, top rules, consults and timings. The last step has no end."""
    starts = sorted({int(start) for start in query.starts.split(",")})
    return summary.summarize(asked.database, starts, query.team)


@router.route("GET", "/decisions")
def decisions(asked: Asked, query: Paging) -> search.Page:
    """Matching decisions. A page may be short or empty and still have an `older` one."""
    page = search.find(asked.database, query, query.limit, query.before, query.after)
    page.decisions = stops.with_answers(asked.database, page.decisions)
    return page


@router.route("GET", "/decisions.csv")
def export(asked: Asked, query: search.Wanted) -> Response:
    """The newest 50,000 matching decisions as CSV. X-Truncated says whether there are more."""
    rows: list[Row] = []
    older: int | None = 0
    while older is not None and len(rows) < _MOST_EXPORTED:
        page = search.find(asked.database, query, _MOST_EXPORTED - len(rows), older)
        rows += page.decisions
        older = page.older
    rows.sort(key=lambda row: row["at"], reverse=True)  # a laptop's records can arrive late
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
    return search.sessions(asked.database, query.limit, query.developer, query.team, query.since)


@router.route("GET", "/bypasses")
def review(asked: Asked, query: OfTeam) -> list[bypasses.BypassGroup]:
    """Who skipped the gate, by session and place, most recent first."""
    return bypasses.review(asked.database, query.since, query.team)[: query.limit]
