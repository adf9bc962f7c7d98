"""What the agents did over some hours or days, read from the rollups."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from ledger_gate.activity import rollup
from ledger_gate.activity.search import IS_JUDGED
from ledger_gate.store.database import Database, Row

_TOP_RULES = 6
_HOUR = 3600
# Each rollup's columns, and how the journal gives the same: its columns and its rows.
_ROLLUPS = {
    "activity_counts": ("event, verdict, rule", "event, verdict, rule", "1 = 1"),
    "activity_outcomes": ("verdict, gate, verification", "verdict, gate, verification", "1 = 1"),
    "activity_timings": ("up_to", rollup.UP_TO, rollup.IS_TIMED),
}


class Step(Struct):
    start: float
    verdicts: dict[str, int]
    consults: int = 0


class RuleCount(Struct):
    rule: str
    verdict: str
    calls: int


class Timing(Struct, rename="camel"):
    up_to: int  # microseconds
    calls: int


class Summary(Struct, rename="camel"):
    steps: list[Step]
    verdicts: dict[str, int]
    top_rules: list[RuleCount]  # those that denied or asked
    passes: dict[str, int]  # calls not denied, by the outcome of the gate or of verification
    bypassed: int
    timings: list[Timing]  # of tool calls, inside the pipeline


def summarize(database: Database, starts: Sequence[int], team: str = "") -> Summary:
    """`starts` has the start of each step in seconds, in rising order. The last has no end."""
    rollup.catch_up(database)
    latest_first = reversed(list(enumerate(starts)))
    step_of = f"CASE {' '.join(f'WHEN at >= {at} THEN {n}' for n, at in latest_first)} END"

    def totals(table: str, columns: str, groups: str) -> list[Row]:
        return database.rows(
            f"SELECT {columns}, CAST(sum(calls) AS BIGINT) AS calls "
            f"FROM ({counts_query(table, starts)}) AS counts WHERE :team = '' OR team = :team "
            f"GROUP BY {groups} ORDER BY {groups}",
            {"team": team},
        )

    series = [Step(start, _no_verdicts()) for start in starts]
    verdicts, passes, bypassed = _no_verdicts(), Counter[str](), 0
    stops = Counter[tuple[str, str]]()
    columns = f"{step_of} AS step, {IS_JUDGED} AS is_judged, verdict, rule"
    for row in totals("activity_counts", columns, "1, 2, 3, 4"):
        verdict, calls = row["verdict"], row["calls"]
        if row["is_judged"] and verdict in verdicts:
            series[row["step"]].verdicts[verdict] += calls
            verdicts[verdict] += calls
        if row["rule"] and verdict in ("ask", "deny"):
            stops[row["rule"], verdict] += calls
    columns = f"{step_of} AS step, verdict, gate, verification"
    for row in totals("activity_outcomes", columns, "1, 2, 3, 4"):
        if row["gate"] == "bypass":
            bypassed += row["calls"]
        if row["verdict"] != "deny":
            for outcome in filter(None, (row["gate"], row["verification"])):
                passes[outcome] += row["calls"]
            if row["gate"] == "consult":
                series[row["step"]].consults += row["calls"]
    return Summary(
        series,
        verdicts,
        [RuleCount(*key, calls) for key, calls in stops.most_common(_TOP_RULES)],
        dict(passes),
        bypassed,
        [Timing(**row) for row in totals("activity_timings", "up_to", "1")],
    )


def counts_query(table: str, starts: Sequence[int]) -> str:
    """A rollup's rows, and the journal's for each hour in the middle of which a step starts."""
    columns, of_journal, counted = _ROLLUPS[table]
    split = sorted({start // _HOUR for start in starts if start % _HOUR})
    whole = (
        f"SELECT hour * {_HOUR} AS at, team, {columns}, calls FROM {table} "
        f"WHERE hour >= {starts[0] // _HOUR}"
    )
    if not split:
        return whole
    inside = " OR ".join(
        f"(at >= {max(hour * _HOUR, starts[0])} AND at < {(hour + 1) * _HOUR})" for hour in split
    )
    return (
        f"{whole} AND hour NOT IN ({', '.join(map(str, split))}) UNION ALL "
        f"SELECT at, team, {of_journal}, 1 FROM decisions WHERE {counted} AND ({inside})"
    )


def _no_verdicts() -> dict[str, int]:
    return {"pass": 0, "ask": 0, "deny": 0}
