"""Reading the journal back."""

import shlex
import time
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile
from typing import Any

from msgspec import Struct, json
from msgspec.structs import asdict, replace

from ledger_gate.store.database import Database, Row

_POLL_SECONDS = 0.25
_LONGEST_CONSULT_SECONDS = 5
_MOST_AT_ONCE = 1_000_000
_CONDITIONS = {
    "session_id": "substr(session_id, 1, length(:session_id)) = :session_id",
    "agent_id": "substr(agent_id, 1, length(:agent_id)) = :agent_id",
    "since": "at >= :since",
    "after_id": "id > :after_id",
}
# A consult is recorded when it is let through, and again with its outcome, which says more.
ONE_ROW_A_CONSULT = (
    "NOT (rule = 'exempt' AND (tool LIKE '%query_ledger' OR subject LIKE '%ledger-gate query %') "
    "AND EXISTS (SELECT 1 FROM decisions AS later "
    "WHERE later.id > decisions.id AND later.id < decisions.id + 1000 "
    "AND later.event <> decisions.event AND later.session_id = decisions.session_id "
    "AND later.tool_use_id = decisions.tool_use_id AND later.tool = decisions.tool))"
)


class Filter(Struct, frozen=True, kw_only=True):
    """Empty fields match everything. A session or an agent matches by its first characters."""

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
        return " AND ".join(parts if self.rule else [*parts, ONE_ROW_A_CONSULT]), given


def latest(database: Database, wanted: Filter, limit: int) -> list[Row]:
    """The newest matching decisions, oldest first."""
    where, parameters = wanted.as_sql()
    sql = f"SELECT * FROM decisions WHERE {where} ORDER BY id DESC LIMIT :limit"
    return with_details(database.rows(sql, parameters | {"limit": limit}))[::-1]


def follow(journal: Callable[[], Database], wanted: Filter, limit: int) -> Iterator[Row]:
    """The newest matching decisions, and then each new one."""
    while True:
        rows = latest(journal(), wanted, limit)
        for row in rows if wanted.rule else takewhile(_is_settled, rows):
            yield row
            wanted = replace(wanted, after_id=row["id"])
        limit = _MOST_AT_ONCE if wanted.after_id or not rows else limit
        time.sleep(_POLL_SECONDS)


def _is_settled(row: Row) -> bool:
    """False for the start of a consult whose outcome may be about to take its place."""
    asks = row["tool"].endswith("query_ledger") or "ledger-gate query " in row["subject"]
    is_young = abs(time.time() - row["at"]) < _LONGEST_CONSULT_SECONDS
    return not (row["rule"] == "exempt" and asks and is_young)


def with_details(rows: list[Row]) -> list[Row]:
    return [row | {"detail": json.decode(row["detail"])} for row in rows]


def newest_id(database: Database) -> int:
    return int(database.rows("SELECT max(id) AS id FROM decisions")[0]["id"] or 0)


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
