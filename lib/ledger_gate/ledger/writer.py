"""Brings a tree's rows up to date with its files."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable

import msgspec

from ledger_gate.ledger import sources
from ledger_gate.ledger.database import (
    SEARCHED_COLUMNS,
    Document,
    Parsed,
    others_version,
    transaction,
)

_COMMIT_SECONDS = 0.1
_MERGED_PAGES = 1000
_CLOCK_STEP_SECONDS = 0.012


def _await_clock_step(stamped_at: float) -> None:
    """A write in the same clock step as a stamp would not change it, so read after that step."""
    time.sleep(max(0, stamped_at + _CLOCK_STEP_SECONDS - time.monotonic()))


class Writer:
    def __init__(self, connection: sqlite3.Connection, root: str) -> None:
        self._connection = connection
        self._root = root
        self.reused = 0  # how many files another worktree or an earlier build had parsed

    def remove(self, paths: Iterable[str]) -> None:
        with transaction(self._connection):
            self._connection.executemany(
                "DELETE FROM files WHERE root = ? AND path = ?",
                [(self._root, path) for path in paths],
            )

    def adopt(self, stamps: dict[str, int], stamped_at: float) -> dict[str, int]:
        """Records the files that need no parsing: the known and the unfit. Returns the rest."""
        version = others_version(self._connection)
        known = self._known_documents(list(stamps), stamped_at)
        unfit = self._unfit(stamps.keys() - known, stamped_at)
        with transaction(self._connection):
            if others_version(self._connection) != version:
                # Another process may have swept some of them meanwhile.
                left = {row[0] for row in self._connection.execute("SELECT id FROM documents")}
                known = {path: document for path, document in known.items() if document in left}
            settled = dict.fromkeys(unfit) | known
            self._connection.executemany(
                "INSERT OR REPLACE INTO files (root, path, stamp, document) VALUES (?, ?, ?, ?)",
                [(self._root, path, stamps[path], settled[path]) for path in sorted(settled)],
            )
        self.reused += len(known)
        return {path: stamp for path, stamp in stamps.items() if path not in settled}

    def add(
        self,
        stamps: dict[str, int],
        stamped_at: float,
        workers: int,
        advance: Callable[[int], None],
    ) -> None:
        """Parses and stores files. Commits as it goes, so that queries can use the first ones."""
        from ledger_gate.ledger.workers import build_all  # most queries parse nothing

        _await_clock_step(stamped_at)
        pending: Parsed = []
        committed = time.monotonic()
        for built in build_all(self._root, list(stamps), workers):
            pending += built
            if time.monotonic() - committed > _COMMIT_SECONDS:
                self._store(pending, stamps)
                advance(len(pending))
                pending, committed = [], time.monotonic()
        self._store(pending, stamps)
        advance(len(pending))

    def compact(self) -> None:
        """Merges what each commit wrote, which halves the time to look up a term.

        It goes in steps, so that other writers get their turn.
        """
        merge = "INSERT INTO search (search, rank) VALUES ('merge', ?)"
        pages = -_MERGED_PAGES  # a negative number begins a merge of everything
        while True:
            before = self._connection.total_changes
            self._connection.execute(merge, (pages,))
            if self._connection.total_changes - before < 2:  # how FTS5 says that none was left
                return
            pages = _MERGED_PAGES

    def sweep(self) -> None:
        """Drops worktrees that are gone, and documents that no worktree has."""
        run = self._connection.execute
        with transaction(self._connection):
            for (root,) in run("SELECT DISTINCT root FROM files").fetchall():
                if not os.path.isdir(root):
                    run("DELETE FROM files WHERE root = ?", (root,))
            unused = run(
                "SELECT id FROM documents "
                "WHERE NOT EXISTS (SELECT 1 FROM files WHERE document = id)"
            )
            for row in unused.fetchall():
                run("DELETE FROM search WHERE rowid = ?", row)
                run("DELETE FROM documents WHERE id = ?", row)

    def _known_documents(self, paths: list[str], stamped_at: float) -> dict[str, int]:
        rows = self._connection.execute(
            "SELECT path, digest, id FROM documents WHERE path IN (SELECT value FROM json_each(?))",
            (msgspec.json.encode(paths).decode(),),
        ).fetchall()
        if rows:
            _await_clock_step(stamped_at)
        stored = dict.fromkeys(path for path, _, _ in rows)
        digests = {path: sources.digest(sources.read(self._root, path)) for path in stored}
        return {path: document for path, digest, document in rows if digests[path] == digest}

    def _unfit(self, paths: set[str], stamped_at: float) -> list[str]:
        """Those that are empty, too large, or unfit as they were before or in another worktree."""
        unread = {path for path in paths if not sources.size_of(self._root, path)}
        rows = self._connection.execute("SELECT path FROM files WHERE document IS NULL")
        if suspects := (paths - unread).intersection(path for (path,) in rows):
            _await_clock_step(stamped_at)
        texts = ((path, sources.text_of(sources.read(self._root, path))) for path in suspects)
        return [*unread, *(path for path, text in texts if not sources.is_fit(path, text))]

    def _store(self, built: Parsed, stamps: dict[str, int]) -> None:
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
            self._connection.executemany(
                "INSERT OR REPLACE INTO files (root, path, stamp, document) VALUES "
                "(?, ?, ?, (SELECT id FROM documents WHERE path = ? AND digest = ?))",
                [(self._root, path, stamps[path], path, one and one.digest) for path, one in built],
            )
