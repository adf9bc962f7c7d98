"""Bringing each session's stored outcomes up to date, before the client deletes its transcripts."""

import time
from collections import defaultdict

import msgspec
from msgspec.structs import astuple

from ledger_gate.clients import transcripts
from ledger_gate.clients.transcripts import Transcript
from ledger_gate.config.settings import config
from ledger_gate.consult.machine import Outcome
from ledger_gate.experiment import records
from ledger_gate.experiment.plan import DAY, Plan
from ledger_gate.experiment.records import Experiment, Tally
from ledger_gate.store.database import Database, Row

_GATE_DENIALS = ", ".join(
    f"'{rule}'"
    for rule in (Outcome.NEVER_CONSULTED, Outcome.TIME_UP, Outcome.CALLS_SPENT, Outcome.NEW_REPO)
)
# File times can lag the clock by a tick.
_TICK_SECONDS = 0.05


def collect(database: Database, experiment: Experiment) -> None:
    now, plan = time.time() - _TICK_SECONDS, experiment.plan
    files: dict[str, list[Transcript]] = defaultdict(list)
    for transcript in transcripts.written_since(plan.started_at):
        files[transcript.session_id].append(transcript)
    enrolled = database.rows(
        "SELECT session_id, assigned_at, collected_at, days FROM experiment_sessions "
        "WHERE experiment_id = :id AND left_out = ''",
        {"id": experiment.id},
    )
    changed = [
        row
        for row in enrolled
        if any(each.modified >= row["collected_at"] for each in files[row["session_id"]])
    ]
    if not changed:
        return
    earliest = min(max(row["collected_at"], row["assigned_at"]) for row in changed)
    denials = _denials(database, plan, plan.day_at(earliest))
    for row in changed:
        days = _recount(row, files[row["session_id"]], denials[row["session_id"]], plan)
        database.run(
            "UPDATE experiment_sessions SET days = :days, collected_at = :now "
            "WHERE experiment_id = :id AND session_id = :session",
            {
                "days": msgspec.json.encode(days).decode(),
                "now": now,
                "id": experiment.id,
                "session": row["session_id"],
            },
        )


def _recount(
    row: Row, files: list[Transcript], denials: list[float], plan: Plan
) -> dict[int, Tally]:
    from ledger_gate.experiment.outcomes import tally  # loads the shell analyser

    since = row["assigned_at"]
    agents = (transcripts.read(each.client, each.path, since) for each in files)
    days = tally(agents, since, plan, config().gate)
    for moment in denials:
        days.setdefault(plan.day_at(moment), Tally()).denials += moment >= since
    # Counts only grow. One that has shrunk has lost a transcript, or its journal rows.
    for day, stored in records.decode_days(row["days"]).items():
        days[day] = Tally(*map(max, astuple(stored), astuple(days.get(day, Tally()))))
    return days


def _denials(database: Database, plan: Plan, first_day: int) -> dict[str, list[float]]:
    by_session = defaultdict(list)
    for row in database.rows(
        f"SELECT session_id, at FROM decisions WHERE at >= :since AND gate IN ({_GATE_DENIALS}) "
        "AND verdict = 'deny'",
        {"since": plan.started_at + first_day * DAY},
    ):
        by_session[row["session_id"]].append(row["at"])
    return by_session
