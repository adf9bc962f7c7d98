"""What one query may see: the indexed files that are current and that its asker may read."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import msgspec

from ledger_gate.ledger import sources
from ledger_gate.ledger.database import CODES_ENCODING
from ledger_gate.ledger.file_kinds import role_of
from ledger_gate.ledger.syntax.definition import Outline

_MAX_COUNTS = 20_000
_OUTLINE = msgspec.msgpack.Decoder(Outline)
_LINES = msgspec.msgpack.Decoder(dict[int, str])


class StaleFile(Exception):
    """A file differs from its document although its stamp did not."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.path = path


class Codes(NamedTuple):
    """A document's terms as codes, with a newline after each passage."""

    names: str
    body: str


class Count(NamedTuple):
    files: int
    source: int
    example: int | None


@dataclass(frozen=True)
class Catalog:
    """A tree's current documents. It lasts until one changes, and remembers what it counted."""

    paths: dict[int, str]
    unfit: frozenset[str] = frozenset()
    """The files that have no document."""
    counts: dict[str, Count] = field(default_factory=dict)
    outline_sizes: dict[int, int] = field(default_factory=dict)
    reaches: dict[int, dict[str, float]] = field(default_factory=dict)

    @cached_property
    def source(self) -> frozenset[int]:
        return frozenset(item for item, path in self.paths.items() if role_of(path) == "source")


class View:
    def __init__(
        self,
        connection: sqlite3.Connection,
        root: str,
        catalog: Catalog,
        pending: int,
        may_read: Callable[[str], bool],
        skipped: Callable[[], tuple[list[str], list[str]]],
    ) -> None:
        self.root = root
        self.paths = catalog.paths
        self.source = catalog.source
        self.pending = pending  # how many files are waiting to be indexed
        self.may_read = may_read
        self.unfit = catalog.unfit
        self.skipped = skipped  # gives the links and the ignored folders
        self._connection = connection
        self.reaches = catalog.reaches  # the map's weight of each document's main names
        self._counts = catalog.counts
        self._outline_sizes = catalog.outline_sizes

    def matching(self, expression: str) -> list[int]:
        query = "SELECT json_group_array(rowid) FROM search(?)"  # one row is quicker than many
        (found,) = self._connection.execute(query, (expression,)).fetchone()
        return list(filter(self.paths.__contains__, msgspec.json.decode(found)))

    def has(self, term: str) -> bool:
        """Whether a file that the asker may read has the term."""
        example = self.count(quoted(term)).example
        if example is None:
            return False
        return self.may_read(self.paths[example]) or any(
            self.may_read(self.paths[item]) for item in self.matching(quoted(term))
        )

    def scored(self, expression: str) -> list[tuple[int, float]]:
        rows = self._connection.execute(
            "SELECT rowid, -bm25(search, 10, 4, 0, 3, 1) FROM search(?)", (expression,)
        )
        return [row for row in rows if row[0] in self.paths]

    def count(self, expression: str) -> Count:
        if expression not in self._counts:
            if len(self._counts) > _MAX_COUNTS:
                self._counts.clear()
            found = self.matching(expression)
            in_source = len(self.source.intersection(found))
            self._counts[expression] = Count(len(found), in_source, found[0] if found else None)
        return self._counts[expression]

    def codes(self, document: int) -> Codes:
        columns = self._row("name_codes, body_codes", document)
        return Codes(*(column.decode(CODES_ENCODING) for column in columns))

    def body_codes(self, document: int) -> bytes:
        return self._row("body_codes", document)[0]

    def outline(self, document: int) -> Outline:
        return _OUTLINE.decode(self._row("outline", document)[0])

    def outline_sizes(self) -> dict[int, int]:
        if not self._outline_sizes:
            rows = self._connection.execute("SELECT id, length(outline) FROM documents")
            self._outline_sizes.update(rows)
        return self._outline_sizes

    def contains(self, document: int, string: str) -> bool:
        return string in self._masked(document, sources.read(self.root, self.paths[document]))

    def text(self, document: int) -> str:
        """The file's text as it was indexed, with its secrets masked."""
        return self._masked(document, self._indexed_bytes(document))

    def verify(self, document: int) -> None:
        self._indexed_bytes(document)

    def _masked(self, document: int, data: bytes) -> str:
        text = sources.text_of(data)
        (packed,) = self._row("masked_lines", document)
        if not packed:
            return text
        masked = _LINES.decode(packed)
        return "\n".join(masked.get(place, line) for place, line in enumerate(text.split("\n")))

    def _indexed_bytes(self, document: int) -> bytes:
        """The file as it is on disk now, which must be the version that was indexed."""
        data = sources.read(self.root, self.paths[document])
        if sources.digest(data) != self._row("digest", document)[0]:
            raise StaleFile(self.paths[document])
        return data

    def _row(self, columns: str, document: int) -> tuple[bytes, ...]:
        query = f"SELECT {columns} FROM documents WHERE id = ?"
        row: tuple[bytes, ...] | None = self._connection.execute(query, (document,)).fetchone()
        if row is None:
            raise StaleFile(self.paths[document])
        return row


def quoted(term: str) -> str:
    """A term as FTS5 text, never as its syntax."""
    return '"' + term.replace('"', '""') + '"'
