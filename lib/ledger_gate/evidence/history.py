"""Reading the journal back."""

from typing import Any

from msgspec import Struct, json

from ledger_gate.store.database import Database, Row


class Filter(Struct, frozen=True, kw_only=True):
    """Empty fields match everything. A session or an agent matches by its first characters."""

    session_id: str = ""
    agent_id: str = ""
    event: str = ""
    tool: str = ""
    verdict: str = ""
    rule: str = ""
    repo: str = ""
    developer: str = ""
    team: str = ""
    since: float = 0
    after_id: int = 0
    before_id: int = 0

    def as_sql(self) -> tuple[str, dict[str, Any]]:
        conditions = {
            "session_id": "substr(session_id, 1, length(:session_id)) = :session_id",
            "agent_id": "substr(agent_id, 1, length(:agent_id)) = :agent_id",
            "since": "at >= :since",
            "after_id": "id > :after_id",
            "before_id": "id < :before_id",
        }
        given = {
            name: getattr(self, name) for name in self.__struct_fields__ if getattr(self, name)
        }
        parts = [conditions.get(name, f"{name} = :{name}") for name in given]
        return " AND ".join(parts) or "1 = 1", given


def latest(database: Database, wanted: Filter, limit: int) -> list[Row]:
    """The newest matching decisions, newest first."""
    where, parameters = wanted.as_sql()
    sql = f"SELECT * FROM decisions WHERE {where} ORDER BY id DESC LIMIT :limit"
    rows = database.rows(sql, parameters | {"limit": limit})
    return [row | {"detail": json.decode(row["detail"])} for row in rows]


def newest_id(database: Database) -> int:
    return int(database.rows("SELECT max(id) AS id FROM decisions")[0]["id"] or 0)
