"""What the agents did over some hours or days, read from the rollups."""

from collections import Counter

from msgspec import Struct

from ledger_gate.activity import rollup
from ledger_gate.core.events import Kind
from ledger_gate.store.database import Database

_JUDGED = (Kind.BEFORE_TOOL, Kind.BEFORE_SKILL_SHELL, Kind.PROMPT)
_TOP_RULES = 6
_WINDOW = "hour >= :first AND hour < :end AND (:team = '' OR team = :team)"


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
    timings: list[Timing]  # of tool calls, inside the pipeline


def summarize(
    database: Database, first_hour: int, step_hours: int, steps: int, team: str = ""
) -> Summary:
    """Hours count from the epoch."""
    rollup.catch_up(database)
    window = {"first": first_hour, "end": first_hour + step_hours * steps, "team": team}
    rows = database.rows(
        "SELECT (hour - :first) / :step AS step, event, verdict, rule, sum(calls) AS calls "
        f"FROM activity_counts WHERE {_WINDOW} GROUP BY 1, 2, 3, 4",
        window | {"step": step_hours},
    )
    series = [Step((first_hour + n * step_hours) * 3600, _no_verdicts()) for n in range(steps)]
    verdicts, passes = _no_verdicts(), Counter[str]()
    stops = Counter[tuple[str, str]]()
    for row in rows:
        step, verdict, calls = series[int(row["step"])], row["verdict"], int(row["calls"])
        if row["event"] in _JUDGED and verdict in verdicts:
            step.verdicts[verdict] += calls
            verdicts[verdict] += calls
        if verdict in ("ask", "deny"):
            stops[row["rule"], verdict] += calls
    for row in database.rows(
        "SELECT (hour - :first) / :step AS step, gate, verification, sum(calls) AS calls "
        f"FROM activity_outcomes WHERE {_WINDOW} AND verdict <> 'deny' GROUP BY 1, 2, 3",
        window | {"step": step_hours},
    ):
        for outcome in filter(None, (row["gate"], row["verification"])):
            passes[outcome] += int(row["calls"])
        if row["gate"] == "consult":
            series[int(row["step"])].consults += int(row["calls"])
    timings = database.rows(
        f"SELECT up_to, sum(calls) AS calls FROM activity_timings WHERE {_WINDOW} "
        "GROUP BY up_to ORDER BY up_to",
        window,
    )
    return Summary(
        series,
        verdicts,
        [RuleCount(*key, calls) for key, calls in stops.most_common(_TOP_RULES)],
        dict(passes),
        [Timing(row["up_to"], int(row["calls"])) for row in timings],
    )


def _no_verdicts() -> dict[str, int]:
    return {"pass": 0, "ask": 0, "deny": 0}
