"""Following the journal: a reader's place in it, which survives a new or rolled-back database."""

from msgspec import Struct

from ledger_gate.store.database import Database, Row
from ledger_gate.store.history import newest_id


class Position(Struct, frozen=True):
    """The last row that a reader has dealt with. With only `at` set, it starts after that time."""

    call_id: str = ""
    at: float = 0

    @classmethod
    def of(cls, row: Row) -> "Position":
        return cls(row["call_id"], row["at"])


def id_reached(database: Database, position: Position) -> int:
    """The id up to which this database's rows have been dealt with."""
    found = database.rows("SELECT id FROM decisions WHERE call_id = :id", {"id": position.call_id})
    if found or not position.at:
        return int(found[0]["id"]) if found else 0
    # That row is gone, so time must do. `+ 0` makes SQLite search by time, not walk the ids.
    reached = database.rows(
        "SELECT coalesce((SELECT min(id + 0) - 1 FROM decisions WHERE at > :at), "
        "(SELECT max(id) FROM decisions), 0) AS id",
        {"at": position.at},
    )
    return int(reached[0]["id"])


def rows_behind(database: Database, position: Position) -> int:
    reached = id_reached(database, position)
    return newest_id(database) - reached


def rows_after(database: Database, position: Position, limit: int) -> list[Row]:
    return database.rows(
        "SELECT * FROM decisions WHERE id > :id ORDER BY id LIMIT :limit",
        {"id": id_reached(database, position), "limit": limit},
    )
