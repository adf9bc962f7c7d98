"""What one query may see: the indexed files that are current and that its asker may read."""

import math
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from ledger_gate.ledger import sources
from ledger_gate.ledger.syntax.definition import Outline

_OUTLINE = msgspec.msgpack.Decoder(Outline)


class StaleFile(Exception):
    """A file differs from its document although its stamp did not."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.path = path


class DocumentTerms(NamedTuple):
    path: bytes
    types: bytes
    symbols: bytes
    names: bytes
    body: bytes


@dataclass(frozen=True)
class View:
    connection: sqlite3.Connection
    root: str
    paths: dict[int, str]
    """The path of each current document."""
    pending: int
    """How many files are waiting to be indexed."""
    may_read: Callable[[str], bool]
    counts: dict[str, int] = field(default_factory=dict)
    """Kept between queries for as long as the index does not change."""

    def matching(self, expression: str) -> list[int]:
        rows = self.connection.execute("SELECT rowid FROM search(?)", (expression,))
        return [document for (document,) in rows if document in self.paths]

    def scored(self, expression: str) -> list[tuple[int, float]]:
        rows = self.connection.execute(
            "SELECT rowid, -bm25(search, 10, 4, 0, 3, 1) FROM search(?)", (expression,)
        )
        return [row for row in rows if row[0] in self.paths]

    def count(self, expression: str) -> int:
        if expression not in self.counts:
            self.counts[expression] = len(self.matching(expression))
        return self.counts[expression]

    def rarity(self, term: str) -> float:
        count = self.count(quoted(term))
        return math.log(1 + (len(self.paths) - count + 0.5) / (count + 0.5))

    def terms(self, document: int) -> DocumentTerms:
        return DocumentTerms(*self._row("path_terms, types, symbols, names, body", document))

    def outline(self, document: int) -> Outline:
        return _OUTLINE.decode(self._row("outline", document)[0])

    def outline_sizes(self) -> dict[int, int]:
        return dict(self.connection.execute("SELECT id, length(outline) FROM documents"))

    def text(self, document: int) -> str:
        """The file as it is on disk now, which must be the version that was indexed."""
        data = sources.read(self.root, self.paths[document])
        if data is None or sources.digest(data) != self._row("digest", document)[0]:
            raise StaleFile(self.paths[document])
        return data.decode(errors="replace")

    def _row(self, columns: str, document: int) -> tuple[bytes, ...]:
        query = f"SELECT {columns} FROM documents WHERE id = ?"
        row: tuple[bytes, ...] | None = self.connection.execute(query, (document,)).fetchone()
        if row is None:
            raise StaleFile(self.paths[document])
        return row


def quoted(term: str) -> str:
    """A term as FTS5 text, never as its syntax."""
    return '"' + term.replace('"', '""') + '"'
