"""The health of many laptops, as one status."""

import time

from msgspec.structs import astuple

from ledger_gate.health.status import WINDOW_MINUTES, Counts, PublicHealth, Status
from ledger_gate.store.database import Database
from ledger_gate.team.server.fleet import (
    OF_STATUS,
    OFFLINE_SECONDS,
    Fleet,
    State,
    decode_report,
    has_uninstalled,
)


class TeamHealth(PublicHealth):
    missing: int  # laptops that the status cannot vouch for


def pooled(database: Database, team: str = "") -> PublicHealth:
    """Of the laptops that are in touch or uninstalled. One fault must not hide a silent gate."""
    rows = database.rows(
        "SELECT report FROM laptops WHERE left_at IS NULL AND heard_at > :since "
        "AND :team IN ('', team)",
        {"since": time.time() - OFFLINE_SECONDS, "team": team},
    )
    reports = [decode_report(row["report"]) for row in rows]
    told = [report.health for report in reports if report.health]
    total = Counts(*map(sum, zip(*(astuple(each.counts) for each in told), strict=True)))
    statuses = {each.status for each in told}
    if any(report.unwired for report in reports) or has_uninstalled(database, team):
        statuses.add(Status.SILENT)
    worst = next((status for status in OF_STATUS if status in statuses), Status.UNKNOWN)
    return PublicHealth(worst, WINDOW_MINUTES, total)


def with_missing(health: PublicHealth, fleet: Fleet) -> TeamHealth:
    missing = fleet.states.get(State.MISSING, 0)
    return TeamHealth(health.status, health.window_minutes, health.counts, missing)
