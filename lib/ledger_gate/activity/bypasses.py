"""The bypass review: who skipped the gate, when, where and for what."""

from collections import Counter, defaultdict

from msgspec import Struct, field

from ledger_gate.store.database import Database

_EXAMPLES = 10


class BypassGroup(Struct):
    """One session's bypasses in one place."""

    developer: str
    session_id: str
    place: str
    first: float
    last: float
    calls: int = 0
    agents: set[str] = field(default_factory=set)
    tools: dict[str, int] = field(default_factory=dict)
    examples: list[str] = field(default_factory=list)  # the newest, as "2 x Bash ls" if repeated
    unlisted: int = 0  # the calls that the examples leave out


def review(database: Database, since: float, team: str = "") -> list[BypassGroup]:
    """Most recent first."""
    rows = database.rows(
        "SELECT developer, session_id, agent_id, tool, subject, count(*) AS calls, "
        "CASE WHEN repo = '' THEN cwd ELSE repo END AS place, "
        "min(at) AS earliest, max(at) AS newest "
        "FROM decisions WHERE gate = 'bypass' AND at >= :since AND (:team = '' OR team = :team) "
        "GROUP BY developer, session_id, agent_id, tool, subject, place ORDER BY newest DESC",
        {"since": since, "team": team},
    )
    groups: dict[tuple[str, str, str], BypassGroup] = {}
    repeats = defaultdict[tuple[str, str, str], Counter[str]](Counter)
    for row in rows:
        key = (row["developer"], row["session_id"], row["place"])
        group = groups.setdefault(key, BypassGroup(*key, row["earliest"], row["newest"]))
        group.first = min(group.first, row["earliest"])
        group.calls += row["calls"]
        group.tools[row["tool"]] = group.tools.get(row["tool"], 0) + row["calls"]
        if row["agent_id"]:
            group.agents.add(row["agent_id"])
        repeats[key][f"{row['tool']} {row['subject']}".strip()] += row["calls"]
    for key, group in groups.items():
        listed = list(repeats[key].items())[:_EXAMPLES]
        group.examples = [f"{times} x {call}" if times > 1 else call for call, times in listed]
        group.unlisted = group.calls - sum(times for _, times in listed)
    return list(groups.values())
