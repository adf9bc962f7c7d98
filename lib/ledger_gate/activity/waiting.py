"""Stopped calls as a person sees them."""

from msgspec import Struct, convert

from ledger_gate.store.database import Database
from ledger_gate.store.stops import Answer

_STOPS = (
    "SELECT id, decisions.at, client, stops.session_id, cwd, tool, subject, stops.verdict, rule, "
    "CASE WHEN summary = '' THEN reason ELSE summary END AS reason, answer "
    "FROM stops JOIN decisions USING (id)"
)
RECENT_SECONDS = 7 * 86_400  # a stop this young is shown whatever the period
ALLOWED = f"'{Answer.ONCE}', '{Answer.SPENT}', '{Answer.ALWAYS}'"
_WAITING = "WHERE stops.at >= :since AND is_waiting = 1"


class Stop(Struct, frozen=True):
    id: int
    at: float
    client: str
    session_id: str
    cwd: str
    tool: str
    subject: str  # with secrets masked
    verdict: str
    rule: str
    reason: str
    answer: str

    @property
    def call(self) -> str:
        return f"{self.tool} {self.subject}".strip()


def newest(database: Database, since: float, limit: int) -> list[Stop]:
    """Those that still wait. Of a call that was tried again, only the last try does."""
    sql = f"{_STOPS} {_WAITING} ORDER BY stops.at DESC LIMIT :limit"
    return convert(database.rows(sql, {"since": since, "limit": limit}), list[Stop])


def count(database: Database, since: float) -> int:
    rows = database.rows(f"SELECT count(*) AS calls FROM stops {_WAITING}", {"since": since})
    return int(rows[0]["calls"])


def with_id(database: Database, stop: int) -> Stop | None:
    rows = database.rows(f"{_STOPS} WHERE id = :id", {"id": stop})
    return convert(rows[0], Stop) if rows else None
