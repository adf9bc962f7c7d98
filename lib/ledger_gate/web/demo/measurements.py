"""Invented outcomes of a replay and an experiment. The real code draws the conclusions."""

import random
import time

import msgspec

from ledger_gate.advice.fingerprint import Category
from ledger_gate.advice.prices import price_list
from ledger_gate.advice.replay.attempts import Attempt
from ledger_gate.advice.replay.boundaries import boundaries
from ledger_gate.experiment import records
from ledger_gate.experiment.plan import DAY, WEEK_DAYS, Arm, Phase, Plan
from ledger_gate.experiment.records import Tally
from ledger_gate.store import local

_TASKS = 24
_COSTS = {"haiku": 0.004, "sonnet": 0.031, "opus": 0.064}
_PASSED = {
    Category.PERF: (13, 19, 23),
    Category.SQL: (17, 22, 23),
    Category.SECURITY: (11, 18, 22),
    Category.TEST: (21, 23, 24),
    Category.DOCS: (23, 24, 24),
}
# For each arm, as multiples of A's: named searches, denials, edits and the ledger's share.
_EFFECTS = {Arm.A: (1, 1, 1, 1), Arm.B: (0.97, 0.42, 1.06, 0.74), Arm.C: (1.7, 0.3, 1.03, 0.5)}


def replay(chance: random.Random) -> None:
    with local.database().transaction():
        for category, passed in _PASSED.items():
            for (model, cost), good in zip(_COSTS.items(), passed, strict=True):
                for number in range(_TASKS):
                    attempt = Attempt(f"{category}-{number}", price_list().id_of(model), category)
                    attempt.cost_usd = cost * chance.uniform(0.6, 1.4)
                    attempt.conclude(number < good, float(number < good))
    boundaries(publish=True, author="sample")


def experiment(chance: random.Random) -> None:
    database = local.database()
    plan = Plan(started_at=time.time() - 36 * DAY, seed=7, sessions_per_arm=100)
    with database.transaction():
        records.add(database, plan)
        database.run("UPDATE experiments SET ended_at = :now", {"now": time.time()})
        for number in range(35 * 15):
            day, arm = number // 15, list(Arm)[number % 3]
            phase = Phase.SHAM if day < WEEK_DAYS else Phase.LIVE
            days = {day: _tally(arm if phase is Phase.LIVE else Arm.A, chance)}
            database.run(
                "INSERT INTO experiment_sessions (experiment_id, session_id, developer, repo, "
                "phase, arm, assigned_at, days) "
                "VALUES (:id, :session, 'sample', '', :phase, :arm, :at, :days)",
                {
                    "id": plan.id,
                    "session": str(number),
                    "phase": phase.value,
                    "arm": arm.value,
                    "at": plan.start_of(day),
                    "days": msgspec.json.encode(days).decode(),
                },
            )


def _tally(arm: Arm, chance: random.Random) -> Tally:
    hours = chance.uniform(0.4, 2)
    searches, denials, edits, share = _EFFECTS[arm]

    def counted(rate: float) -> int:
        return round(hours * rate * chance.lognormvariate(0, 0.45))

    return Tally(
        active_seconds=hours * 3600,
        named_searches=counted(2.2 * searches),
        searches_after_read=counted(4),
        denials=counted(3 * denials),
        edits=counted(14 * edits),
        ledger_characters=counted(18_000 * share),
        result_characters=round(hours * 120_000),
    )
