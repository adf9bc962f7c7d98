"""The bypass review: who skipped the gate, when, where and for what."""

from msgspec import Struct, field

from ledger_gate.store.database import Database

_EXAMPLES = 3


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
    examples: list[str] = field(default_factory=list)


def review(database: Database, since: float) -> list[BypassGroup]:
    """Most recent first."""
    rows = database.rows(
        "SELECT developer, session_id, agent_id, tool, count(*) AS calls, "
        "CASE WHEN repo = '' THEN cwd ELSE repo END AS place, "
        "min(at) AS earliest, max(at) AS newest, max(subject) AS example "
        "FROM decisions WHERE gate = 'bypass' AND at >= :since "
        "GROUP BY developer, session_id, agent_id, tool, place ORDER BY newest DESC",
        {"since": since},
    )
    groups: dict[tuple[str, str, str], BypassGroup] = {}
    for row in rows:
        key = (row["developer"], row["session_id"], row["place"])
        group = groups.setdefault(key, BypassGroup(*key, row["earliest"], row["newest"]))
        group.first = min(group.first, row["earliest"])
        group.calls += row["calls"]
        group.tools[row["tool"]] = group.tools.get(row["tool"], 0) + row["calls"]
        if row["agent_id"]:
            group.agents.add(row["agent_id"])
        if row["example"] and len(group.examples) < _EXAMPLES:
            group.examples.append(f"{row['tool']} {row['example']}")
    return list(groups.values())
