"""Activity, bypasses and outcomes, pooled by team. Each count is that of a filter of Activity."""

from collections.abc import Iterable

from msgspec import Struct

from ledger_gate.activity import rollup
from ledger_gate.activity.search import IS_JUDGED
from ledger_gate.activity.summary import counts_query
from ledger_gate.store.database import Database, Row
from ledger_gate.team.server.fleet import Laptop, State

_SUMS = {
    "activity_counts": {
        "calls": IS_JUDGED,
        "denied": f"{IS_JUDGED} AND verdict = 'deny'",
        "asked": f"{IS_JUDGED} AND verdict = 'ask'",
    },
    "activity_outcomes": {
        "consults": "gate = 'consult'",
        "bypassed": "gate = 'bypass'",
        "contracts_passed": "verification = 'contract-passed'",
        "contracts_failed": "verification IN ('contract-failed', 'contract-incomplete')",
    },
}


class Team(Struct):
    team: str
    laptops: dict[State, int] = {}
    calls: int = 0
    denied: int = 0
    asked: int = 0
    consults: int = 0
    bypassed: int = 0
    contracts_passed: int = 0
    contracts_failed: int = 0


def pool(database: Database, laptops: Iterable[Laptop], since: int) -> list[Team]:
    rollup.catch_up(database)
    totals: dict[str, Row] = {}
    for table, sums in _SUMS.items():
        columns = ", ".join(
            f"coalesce(sum(calls) FILTER (WHERE {when}), 0) AS {name}"
            for name, when in sums.items()
        )
        for row in database.rows(
            f"SELECT team, {columns} FROM ({counts_query(table, [since])}) AS counts "
            "WHERE verdict <> 'changed' GROUP BY team"
        ):
            totals.setdefault(row["team"], {}).update(row)
    teams = {name: Team(**row) for name, row in totals.items()}
    for laptop in laptops:
        states = teams.setdefault(laptop.team, Team(laptop.team)).laptops
        states[laptop.state] = states.get(laptop.state, 0) + 1
    return sorted(teams.values(), key=lambda each: each.team)
