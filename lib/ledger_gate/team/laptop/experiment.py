"""Taking part in the team's experiment."""

import contextlib
import hashlib

import msgspec

from ledger_gate.base.errors import UserError
from ledger_gate.experiment import lifecycle, records
from ledger_gate.experiment.plan import Phase
from ledger_gate.experiment.records import SessionRow
from ledger_gate.store.database import Database
from ledger_gate.team.laptop.membership import Membership
from ledger_gate.team.protocol import MOST_SESSIONS, Outcomes, SharedExperiment, as_name


def follow(database: Database, shared: SharedExperiment) -> None:
    """A laptop stays out if it runs its own, is not in `hard` mode, or has stopped this one."""
    if shared.is_over:
        stop(database, shared.id)
        return
    with contextlib.suppress(UserError, msgspec.DecodeError):
        plan, latest = records.decode_plan(shared.plan), records.latest(database)
        is_new = latest is None or latest.plan.started_at < plan.started_at
        # Another id means that the plan has terms which this version does not know.
        if is_new and plan.id == shared.id:
            lifecycle.begin(plan)


def stop(database: Database, experiment_id: str) -> None:
    latest = records.latest(database)
    if latest and latest.id == experiment_id and latest.ended_at is None:
        lifecycle.stop()


def news(database: Database, member: Membership) -> Outcomes | None:
    """The outcomes of the sessions since joining, unless the server has them as they are."""
    rows = database.rows(
        "SELECT session_id, phase, arm, left_out, days FROM experiment_sessions "
        "WHERE experiment_id = :id AND assigned_at >= :joined_at "
        "ORDER BY assigned_at DESC, session_id LIMIT :most",
        {"id": member.experiment_id, "joined_at": member.joined_at, "most": MOST_SESSIONS},
    )
    digest = hashlib.sha256(msgspec.json.encode(rows)).hexdigest()[:16]
    if not rows or digest == member.outcomes_digest:
        return None
    sessions = {
        as_name(row["session_id"]): SessionRow(
            Phase(row["phase"]), row["arm"], row["left_out"], records.decode_days(row["days"])
        )
        for row in rows
    }
    return Outcomes(member.experiment_id, digest, sessions)
