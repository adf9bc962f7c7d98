"""Brings a tree's rows up to date with its files."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable

import msgspec

from ledger_gate.ledger import sources
from ledger_gate.ledger.database import SEARCHED_COLUMNS, Document, others_version, transaction

_COMMIT_SECONDS = 0.1
_CLOCK_STEP_SECONDS = 0.012

_Built = list[tuple[str, Document | None]]


class Writer:
    def __init__(self, connection: sqlite3.Connection, root: str) -> None:
        self._connection = connection
        self._root = root

    def remove(self, paths: Iterable[str]) -> None:
        with transaction(self._connection):
            self._connection.executemany(
                "DELETE FROM files WHERE root = ? AND path = ?",
                [(self._root, path) for path in paths],
            )

    def adopt(self, stamps: dict[str, int]) -> dict[str, int]:
        """Points files at documents that the index has already. Returns the other files."""
        # A write in the same clock step as the stamp would not change it. Read after that step.
        time.sleep(_CLOCK_STEP_SECONDS)
        version = others_version(self._connection)
        known = {
            (path, digest): document
            for document, path, digest in self._connection.execute(
                "SELECT id, path, digest FROM documents "
                "WHERE path IN (SELECT value FROM json_each(?))",
                (msgspec.json.encode(list(stamps)).decode(),),
            )
        }
        adopted = {}
        for path in dict.fromkeys(path for path, _ in known):
            if document := known.get((path, sources.digest(sources.read(self._root, path)))):
                adopted[path] = document
        with transaction(self._connection):
            if (
                others_version(self._connection) != version
            ):  # another process may have swept some meanwhile
                left = {row[0] for row in self._connection.execute("SELECT id FROM documents")}
                adopted = {path: document for path, document in adopted.items() if document in left}
            self._record([(path, stamps[path], document) for path, document in adopted.items()])
        return {path: stamp for path, stamp in stamps.items() if path not in adopted}

    def add(self, stamps: dict[str, int], workers: int, advance: Callable[[int], None]) -> None:
        """Parses and stores files. Commits as it goes, so that queries can use the first ones."""
        from ledger_gate.ledger.workers import build_all  # most queries parse nothing

        pending: _Built = []
        committed = time.monotonic()
        for built in build_all(self._root, list(stamps), workers) if stamps else ():
            pending += built
            advance(len(built))
            if time.monotonic() - committed > _COMMIT_SECONDS:
                self._store(pending, stamps)
                pending, committed = [], time.monotonic()
        self._store(pending, stamps)

    def sweep(self) -> None:
        """Drops worktrees that are gone, and documents that no worktree has."""
        run = self._connection.execute
        with transaction(self._connection):
            for (root,) in run("SELECT DISTINCT root FROM files").fetchall():
                if not os.path.isdir(root):
                    run("DELETE FROM files WHERE root = ?", (root,))
            unused = run(
                "SELECT id FROM documents INDEXED BY sqlite_autoindex_documents_1 "
                "WHERE NOT EXISTS (SELECT 1 FROM files WHERE document = id)"
            )
            for row in unused.fetchall():
                run("DELETE FROM search WHERE rowid = ?", row)
                run("DELETE FROM documents WHERE id = ?", row)

    def _store(self, built: _Built, stamps: dict[str, int]) -> None:
        run = self._connection.execute
        with transaction(self._connection):
            (newest,) = run("SELECT coalesce(max(id), 0) FROM documents").fetchone()
            self._connection.executemany(
                f"INSERT OR IGNORE INTO documents ({', '.join(Document._fields)}) "
                f"VALUES ({', '.join('?' * len(Document._fields))})",
                [document for _, document in built if document],
            )
            run(
                f"INSERT INTO search (rowid, {SEARCHED_COLUMNS}) "
                f"SELECT id, {SEARCHED_COLUMNS} FROM documents WHERE id > ?",
                (newest,),
            )
            stored = "SELECT id FROM documents WHERE path = ? AND digest = ?"
            self._record(
                [
                    (
                        path,
                        stamps[path],
                        document and run(stored, (path, document.digest)).fetchone()[0],
                    )
                    for path, document in built
                ]
            )

    def _record(self, rows: list[tuple[str, int, int | None]]) -> None:
        self._connection.executemany(
            "INSERT OR REPLACE INTO files (root, path, stamp, document) VALUES (?, ?, ?, ?)",
            [(self._root, *row) for row in rows],
        )
