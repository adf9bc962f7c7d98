"""Which of the journal's rows are still to be sent.

The spool is the journal itself, from a position on, so a hook writes nothing more for a team.
The server drops a row that it has, and says how far it has got: one that was restored from a
backup is sent again what it lost.
"""

from msgspec import Struct
from msgspec.structs import replace

from ledger_gate.store.database import Database, Row
from ledger_gate.store.history import newest_id
from ledger_gate.store.position import Position, id_reached

MOST_WAITING = 500_000


class Spool(Struct, frozen=True):
    start: Position  # the last row from before joining; nothing up to it is ever sent
    sent: Position
    sent_id: int
    dropped: int = 0  # rows that were pruned, or past the bound, before they could be sent
    end: Position | None = None  # the last row of a membership that is over

    @classmethod
    def from_now_on(cls, database: Database) -> "Spool":
        for row in database.rows("SELECT id, call_id, at FROM decisions ORDER BY id DESC LIMIT 1"):
            return cls(Position.of(row), Position.of(row), row["id"])
        return cls(Position(), Position(), 0)

    def waiting(self, database: Database) -> int:
        return max(self._last_id(database) - self._id_to_go_on_from(database), 0)

    def next_rows(self, database: Database, limit: int) -> list[Row]:
        return database.rows(
            "SELECT * FROM decisions WHERE id > :id AND id <= :last ORDER BY id LIMIT :limit",
            {
                "id": self._id_to_go_on_from(database),
                "last": self._last_id(database),
                "limit": limit,
            },
        )

    def past(self, rows: list[Row]) -> "Spool":
        if not rows:
            return self
        dropped = self.dropped + max(rows[0]["id"] - 1 - self.sent_id, 0)
        return replace(self, sent=Position.of(rows[-1]), sent_id=rows[-1]["id"], dropped=dropped)

    def back_to(self, database: Database, reached: Position | None) -> "Spool":
        """The server's word can move the position back, but never forward or before the start."""
        if reached is None or reached == self.sent:
            return self
        reached_id = id_reached(database, reached)
        if not id_reached(database, self.start) <= reached_id <= id_reached(database, self.sent):
            return self
        moved = replace(self, sent=reached, sent_id=reached_id)
        # A server that was told to forget this laptop still has the rows that are gone from here.
        if reached == self.start and (first := moved.next_rows(database, 1)):
            return replace(moved, sent_id=first[0]["id"] - 1)
        return moved

    def is_empty(self, database: Database) -> bool:
        """Whether the journal holds no row of it, sent or not."""
        return not replace(self, sent=self.start).next_rows(database, 1)

    def _id_to_go_on_from(self, database: Database) -> int:
        return max(id_reached(database, self.sent), self._last_id(database) - MOST_WAITING)

    def _last_id(self, database: Database) -> int:
        return newest_id(database) if self.end is None else id_reached(database, self.end)
