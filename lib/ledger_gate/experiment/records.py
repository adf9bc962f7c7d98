"""An experiment and its sessions, as they are stored."""

import msgspec
from msgspec import Struct

from ledger_gate.experiment.plan import WEEK_DAYS, Phase, Plan
from ledger_gate.store.database import Database


class Tally(Struct, omit_defaults=True, gc=False):
    """What one session and its subagents did on one day."""

    active_seconds: float = 0
    named_searches: int = 0
    searches_after_read: int = 0
    denials: int = 0
    edits: int = 0
    ledger_characters: int = 0
    result_characters: int = 0


class SessionRow(Struct):
    """All that the report needs of one session. Rows from several machines can be pooled."""

    phase: Phase
    arm: str  # empty if it was left out from its first call
    left_out: str = ""  # `mode` or `bypass`
    days: dict[int, Tally] = {}


class Experiment(Struct):
    id: str
    plan: Plan
    ended_at: float | None


decode_plan = msgspec.json.Decoder(Plan).decode
decode_days = msgspec.json.Decoder(dict[int, Tally]).decode


def add(database: Database, plan: Plan) -> None:
    database.run(
        "INSERT INTO experiments (id, started_at, ends_by, plan) "
        "VALUES (:id, :start, :end, :plan) ON CONFLICT (id) DO NOTHING",
        {
            "id": plan.id,
            "start": plan.started_at,
            "end": plan.start_of(WEEK_DAYS + plan.max_days),
            "plan": msgspec.json.encode(plan).decode(),
        },
    )


def latest(database: Database) -> Experiment | None:
    """The one that is running, or else the last that ended."""
    order = "ended_at IS NULL DESC, ended_at DESC, started_at DESC"
    for row in database.rows(f"SELECT * FROM experiments ORDER BY {order} LIMIT 1"):
        return Experiment(row["id"], decode_plan(row["plan"]), row["ended_at"])
    return None


def sessions(database: Database, experiment_id: str) -> list[SessionRow]:
    rows = database.rows(
        "SELECT phase, arm, left_out, days FROM experiment_sessions WHERE experiment_id = :id",
        {"id": experiment_id},
    )
    return [
        SessionRow(Phase(row["phase"]), row["arm"], row["left_out"], decode_days(row["days"]))
        for row in rows
    ]
