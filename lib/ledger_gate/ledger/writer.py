"""Brings a tree's rows up to date with its files."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable

from ledger_gate.ledger import sources
from ledger_gate.ledger.database import SEARCHED_COLUMNS, Document, transaction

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
        versions = "SELECT digest, id FROM documents WHERE path = ?"
        adopted = {}
        for path in stamps:
            known = dict(self._connection.execute(versions, (path,)))
            data = sources.read(self._root, path) if known else None
            if data is not None and (digest := sources.digest(data)) in known:
                adopted[path] = digest
        with transaction(self._connection):
            for path, digest in adopted.items():
                self._point(path, stamps[path], digest)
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
            for path, document in built:
                self._point(path, stamps[path], document.digest if document else None)

    def _point(self, path: str, stamp: int, digest: bytes | None) -> None:
        # A document swept since it was looked up leaves no row, and the next scan adds the file.
        self._connection.execute(
            "INSERT OR REPLACE INTO files SELECT :root, :path, :stamp, id FROM "
            "(SELECT (SELECT id FROM documents WHERE path = :path AND digest = :digest) AS id) "
            "WHERE id IS NOT NULL OR :digest IS NULL",
            {"root": self._root, "path": path, "stamp": stamp, "digest": digest},
        )
