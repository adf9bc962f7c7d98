"""One experiment for the whole fleet: one plan, and its sessions pooled."""

import time

import msgspec
from msgspec import Raw
from msgspec.structs import astuple, replace

from ledger_gate.base.errors import UserError
from ledger_gate.experiment import records
from ledger_gate.experiment.changes import Change
from ledger_gate.experiment.plan import Plan
from ledger_gate.experiment.records import SessionRow
from ledger_gate.experiment.report import Report, build_report
from ledger_gate.store import journal
from ledger_gate.store.database import Database
from ledger_gate.team.protocol import Outcomes, SharedExperiment
from ledger_gate.team.server import audit

_MOST_DAYS = 366
_decode_sessions = msgspec.json.Decoder(list[SessionRow]).decode


def start(database: Database, plan: Plan, author: str) -> None:
    with database.transaction():
        if (other := records.latest(database)) and other.ended_at is None:
            raise UserError(f"{other.id} is running. Stop it first.")
        records.add(database, plan)
        _audit(database, plan.id, "experiment-started", author)


def stop(database: Database, author: str) -> None:
    latest = records.latest(database)
    if not (latest and _end(database, latest.id, author)):
        raise UserError("no experiment is running.")


def tend(database: Database) -> None:
    """The abort rule and the read-out act on the whole fleet's sessions."""
    latest = records.latest(database)
    if latest and latest.ended_at is None and (found := report(database)) and found.is_over:
        _end(database, found.id, "ledger-gate")


def report(database: Database, team: str = "") -> Report | None:
    """Of one team's sessions, or of all."""
    latest = records.latest(database)
    if latest is None:
        return None
    # The first release sends its sessions again after it rejoins. The fullest copy counts.
    rows = database.rows(
        "SELECT outcomes FROM (SELECT DISTINCT ON (session_id) team, outcomes FROM laptop_sessions "
        "WHERE experiment_id = :id ORDER BY session_id, length(outcomes) DESC, laptop_id) AS once "
        "WHERE :team IN ('', team)",
        {"id": latest.id, "team": team},
    )
    sessions = _decode_sessions(f"[{','.join(row['outcomes'] for row in rows)}]")
    edits = database.rows(
        "SELECT name, at FROM document_versions WHERE at > :start ORDER BY at",
        {"start": latest.plan.started_at},
    )
    flagged = [Change(**row) for row in edits]
    return build_report(latest.plan, sessions, time.time(), latest.ended_at, flagged)


def shared(database: Database) -> SharedExperiment | None:
    for row in database.rows("SELECT * FROM experiments ORDER BY started_at DESC LIMIT 1"):
        return SharedExperiment(row["id"], Raw(row["plan"]), row["ended_at"] is not None)
    return None


def keep_outcomes(database: Database, laptop_id: str, team: str, outcomes: Outcomes) -> None:
    sessions = {name: row for name, row in outcomes.sessions.items() if _is_possible(row)}
    database.run(
        "INSERT INTO laptop_sessions AS old (experiment_id, laptop_id, session_id, team, outcomes) "
        "SELECT id, :laptop, key, :team, value::text FROM experiments, json_each(:sessions) "
        "WHERE id = :id ON CONFLICT (experiment_id, laptop_id, session_id) "
        "DO UPDATE SET outcomes = excluded.outcomes WHERE old.outcomes <> excluded.outcomes",
        {
            "id": outcomes.experiment_id,
            "laptop": laptop_id,
            "team": team,
            "sessions": msgspec.json.encode(sessions).decode(),
        },
    )


def _end(database: Database, experiment_id: str, author: str) -> bool:
    with database.transaction():
        was_running = database.run(
            "UPDATE experiments SET ended_at = :now WHERE id = :id AND ended_at IS NULL",
            {"now": time.time(), "id": experiment_id},
        )
        if was_running:
            _audit(database, experiment_id, "experiment-ended", author)
    return bool(was_running)


def _audit(database: Database, experiment_id: str, rule: str, author: str) -> None:
    change = journal.change_entry(audit.EXPERIMENT, experiment_id, author)
    audit.record(database, replace(change, rule=rule))


def _is_possible(row: SessionRow) -> bool:
    """One laptop's nonsense must not break the report for everybody."""
    numbers = (number for tally in row.days.values() for number in astuple(tally))
    return all(0 <= day < _MOST_DAYS for day in row.days) and all(0 <= n < 1e12 for n in numbers)
