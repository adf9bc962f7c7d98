"""Folding new decisions into small tables, after the hooks have answered.

An index or a trigger on `decisions` would cost every hook call. Instead the journal is cut into
blocks of ids, and `activity_blocks` says which blocks hold a given rule, tool or session. Ids must
become visible in rising order.
"""

import time

from ledger_gate.activity import facts
from ledger_gate.activity.facts import NEW
from ledger_gate.core.events import Kind
from ledger_gate.store.database import Database
from ledger_gate.store.history import IS_LISTED, newest_id
from ledger_gate.store.journal import OUTCOMES

BLOCK = 1024
FACETS = ("verdict", "rule", "tool", "repo", "session_id", "developer", "team")
NAMED_FACETS = ("rule", "tool", "developer", "team")
# Microseconds. A timing is counted under the first edge that it does not pass.
EDGES = tuple(step * 10**power for power in range(1, 8) for step in (1, 2, 3, 5, 7))

_BATCH = 4 * BLOCK
# The engines share no floor(), and disagree on whether a cast rounds.
_HOUR = "CAST(round(at / 3600 - 0.4999999) AS BIGINT)"
_EDGE = " ".join(f"WHEN microseconds <= {edge} THEN {edge}" for edge in EDGES)
UP_TO = f"CASE {_EDGE} ELSE {EDGES[-1]} END"
IS_TIMED = f"event = '{Kind.BEFORE_TOOL}' AND microseconds > 0"
# Each facet, a column that feeds it, and the values to skip. An outcome counts as a rule.
_SOURCES = (
    *((facet, facet, "''") for facet in FACETS),
    *(("rule", column, "'', rule") for column in OUTCOMES),
)
_STATEMENTS = (
    "INSERT INTO activity_outcomes AS old (hour, team, verdict, gate, verification, calls) "
    f"SELECT {_HOUR}, team, verdict, gate, verification, count(*) {NEW} "
    "AND (gate <> '' OR verification <> '') GROUP BY 1, 2, 3, 4, 5 "
    "ON CONFLICT (hour, team, verdict, gate, verification) "
    "DO UPDATE SET calls = old.calls + excluded.calls",
    f"INSERT INTO activity_counts AS old (hour, team, event, verdict, rule, calls) "
    f"SELECT {_HOUR}, team, event, verdict, rule, count(*) {NEW} GROUP BY 1, 2, 3, 4, 5 "
    "ON CONFLICT (hour, team, event, verdict, rule) "
    "DO UPDATE SET calls = old.calls + excluded.calls",
    f"INSERT INTO activity_timings AS old (hour, team, up_to, calls) "
    f"SELECT {_HOUR}, team, {UP_TO}, count(*) {NEW} "
    f"AND {IS_TIMED} GROUP BY 1, 2, 3 "
    "ON CONFLICT (hour, team, up_to) DO UPDATE SET calls = old.calls + excluded.calls",
    "INSERT INTO activity_sessions AS old "
    "(session_id, developer, team, repo, first_at, last_at, calls, asked, denied) "
    "SELECT session_id, developer, max(team), max(repo), min(at), max(at), "
    f"count(*) FILTER (WHERE {IS_LISTED}), "
    "count(*) FILTER (WHERE verdict = 'ask'), count(*) FILTER (WHERE verdict = 'deny') "
    f"{NEW} AND session_id <> '' GROUP BY 1, 2 "
    "ON CONFLICT (session_id, developer) DO UPDATE SET "
    "repo = CASE WHEN old.repo = '' THEN excluded.repo ELSE old.repo END, "
    "first_at = CASE WHEN old.first_at < excluded.first_at "
    "THEN old.first_at ELSE excluded.first_at END, "
    "last_at = CASE WHEN old.last_at > excluded.last_at "
    "THEN old.last_at ELSE excluded.last_at END, "
    "calls = old.calls + excluded.calls, asked = old.asked + excluded.asked, "
    "denied = old.denied + excluded.denied",
    *(
        f"INSERT INTO activity_blocks (facet, value, block) "
        f"SELECT DISTINCT '{facet}', {column}, id / {BLOCK} {NEW} "
        f"AND {column} NOT IN ({skipped}) ON CONFLICT DO NOTHING"
        for facet, column, skipped in _SOURCES
    ),
    *(
        f"INSERT INTO activity_names (facet, value, block) "
        f"SELECT '{facet}', {column}, max(id) / {BLOCK} {NEW} "
        f"AND {column} NOT IN ({skipped}) GROUP BY 2 "
        "ON CONFLICT (facet, value) DO UPDATE SET block = excluded.block"
        for facet, column, skipped in _SOURCES
        if facet in NAMED_FACETS
    ),
)


def catch_up(database: Database) -> int:
    """Fold in all that is new, and return the newest id. Any number of processes may call this."""
    newest = newest_id(database)
    while _fold(database, _BATCH, newest):
        time.sleep(0.005)  # lets a waiting hook take the lock
    return newest


def step(database: Database, most_rows: int) -> bool:
    """Fold in so many rows at most, in one transaction. True if more are left."""
    return _fold(database, most_rows, newest_id(database))


def prune(database: Database) -> None:
    """Forget what retention has taken from the journal."""
    (oldest,) = database.rows(
        "SELECT (SELECT min(id) FROM decisions) AS id, (SELECT min(at) FROM decisions) AS at"
    )
    if oldest["id"] is None:
        return
    for table, column, limit in (
        ("activity_counts", "hour", int(oldest["at"] // 3600)),
        ("activity_outcomes", "hour", int(oldest["at"] // 3600)),
        ("activity_timings", "hour", int(oldest["at"] // 3600)),
        ("activity_sessions", "last_at", oldest["at"]),
        ("activity_facts", "at", oldest["at"]),
        ("activity_cited", "at", oldest["at"]),
        ("stops", "at", oldest["at"]),
        ("activity_blocks", "block", oldest["id"] // BLOCK),
        ("activity_names", "block", oldest["id"] // BLOCK),
    ):
        database.run(f"DELETE FROM {table} WHERE {column} < :limit", {"limit": limit})


def _fold(database: Database, most_rows: int, newest: int) -> bool:
    after = database.rows("SELECT rolled_id FROM activity_progress")[0]["rolled_id"]
    if after >= newest:
        return False
    first = database.rows("SELECT min(id) AS id FROM decisions WHERE id > :id", {"id": after})
    span = {"after": after, "last": min((first[0]["id"] or newest) + most_rows - 1, newest)}
    with database.transaction():
        claim = "UPDATE activity_progress SET rolled_id = :last WHERE rolled_id = :after"
        if not database.run(claim, span):
            return True  # another process was first, and may have taken fewer rows
        for statement in _STATEMENTS:
            database.run(statement, span)
        facts.fold(database, span)
    return bool(span["last"] < newest)
