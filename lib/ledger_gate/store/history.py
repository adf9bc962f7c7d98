"""Reading the journal back."""

import shlex
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from msgspec import Struct, json
from msgspec.structs import asdict, replace

from ledger_gate.store.database import Database, Row
from ledger_gate.store.journal import CONSULTING, OUTCOMES, POLICY_CHANGE, STARTER

_POLL_SECONDS = 0.25
_MOST_AT_ONCE = 1_000_000
_RECENT = 5000
NAMES_RULE = f":rule IN (rule, {', '.join(OUTCOMES)})"
# Lists leave out the start of a consult: its result has a row of its own, which says more.
IS_LISTED = f"NOT (gate = '{CONSULTING}' AND verdict = 'pass')"
# The audit trail needs to know where each file began, but nobody decided or changed anything.
_IS_NEWS = f"NOT (event = '{POLICY_CHANGE}' AND summary = '{STARTER}')"
_CONDITIONS = {
    "rule": NAMES_RULE,
    "session_id": "substr(session_id, 1, length(:session_id)) = :session_id",
    "agent_id": "substr(agent_id, 1, length(:agent_id)) = :agent_id",
    "since": "at >= :since",
    "after_id": "id > :after_id",
}


class Filter(Struct, frozen=True, kw_only=True):
    """Empty fields match everything. A session or an agent matches by its first characters."""

    client: str = ""
    session_id: str = ""
    agent_id: str = ""
    tool: str = ""
    verdict: str = ""
    rule: str = ""
    repo: str = ""
    since: float = 0
    after_id: int = 0

    def as_sql(self) -> tuple[str, dict[str, Any]]:
        given = {name: value for name, value in asdict(self).items() if value}
        parts = [_CONDITIONS.get(name, f"{name} = :{name}") for name in given]
        return " AND ".join(parts if self.rule else [*parts, IS_LISTED, _IS_NEWS]), given


def latest(database: Database, wanted: Filter, limit: int) -> list[Row]:
    """The newest matching decisions, oldest first."""
    where, parameters = wanted.as_sql()
    sql = f"SELECT * FROM decisions WHERE {where} ORDER BY id DESC LIMIT :limit"
    return with_details(database.rows(sql, parameters | {"limit": limit}))[::-1]


def follow(journal: Callable[[], Database], wanted: Filter, limit: int) -> Iterator[Row]:
    """The newest matching decisions, and then each new one."""
    while True:
        rows = latest(journal(), wanted, limit)
        for row in rows:
            yield row
            wanted = replace(wanted, after_id=row["id"])
        limit = _MOST_AT_ONCE if wanted.after_id or not rows else limit
        time.sleep(_POLL_SECONDS)


def with_details(rows: list[Row]) -> list[Row]:
    return [row | {"detail": json.decode(row["detail"])} for row in rows]


def newest_id(database: Database) -> int:
    return int(database.rows("SELECT max(id) AS id FROM decisions")[0]["id"] or 0)


def recent_clients(database: Database) -> list[str]:
    """Those that made the newest decisions."""
    sql = "SELECT DISTINCT client FROM decisions WHERE id > :after AND client <> '' ORDER BY client"
    return [row["client"] for row in database.rows(sql, {"after": newest_id(database) - _RECENT})]


def query_in(command: str) -> str:
    """The words that a `ledger-gate query` command asks for, without its options."""
    try:
        words = shlex.split(command.strip().removesuffix(" 2>&1"))[1:]
    except ValueError:  # masking a secret can take a quote with it
        return ""
    return " ".join(
        word
        for before, word in pairwise(words)
        if not word.startswith("--") and before not in ("--root", "--limit")
    ).strip()
