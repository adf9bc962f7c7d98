"""The index on disk: one SQLite file for a repository, shared by all its worktrees.

A document is one version of one path. A tree is a worktree's list of the documents that it has.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ledger_gate.ledger.roots import FORMAT

CODES_ENCODING = "utf-32-le"
SEARCHED_COLUMNS = "path_terms, types, symbols, names, body"

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL,
    digest BLOB NOT NULL,
    masked_lines BLOB NOT NULL,
    outline BLOB, name_codes BLOB, body_codes BLOB,
    path_terms BLOB, types BLOB, symbols BLOB, names BLOB, body BLOB,
    UNIQUE (path, digest)
);
CREATE TABLE IF NOT EXISTS files (
    root TEXT NOT NULL,
    path TEXT NOT NULL,
    stamp INTEGER NOT NULL,
    document INTEGER,
    PRIMARY KEY (root, path)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_by_document ON files (document);
CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5(
    {SEARCHED_COLUMNS}, content=documents, content_rowid=id, tokenize=ascii
);
INSERT INTO search (search, rank) VALUES ('hashsize', 16000000);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class Document(NamedTuple):
    """Columns that are searched hold terms. Those for ranking hold a line of codes per passage."""

    path: str
    digest: bytes
    masked_lines: bytes  # those that held a secret, as answers show them, by their position
    outline: bytes
    name_codes: bytes
    body_codes: bytes
    path_terms: bytes
    types: bytes
    symbols: bytes
    names: bytes
    body: bytes


Parsed = list[tuple[str, Document | None]]
"""Paths with their documents. An unfit file has none."""


def connect(file: Path) -> sqlite3.Connection:
    file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    if not file.exists():
        file.touch(mode=0o600)
    connection = sqlite3.connect(file, timeout=10, isolation_level=None, check_same_thread=False)
    try:
        if connection.execute("PRAGMA user_version").fetchone()[0] != FORMAT:
            _create(connection, file)
        connection.execute("PRAGMA synchronous = NORMAL")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _create(connection: sqlite3.Connection, file: Path) -> None:
    from filelock import FileLock

    # Switching to WAL fails at once, without waiting, if another process is doing the same.
    with FileLock(file.with_suffix(".create"), timeout=10):
        connection.execute("PRAGMA synchronous = OFF")  # an empty index has nothing to lose
        connection.execute("PRAGMA page_size = 16384")
        connection.execute("PRAGMA journal_mode = WAL")
        connection.executescript(_SCHEMA)


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


@contextmanager
def snapshot(connection: sqlite3.Connection) -> Iterator[None]:
    """Many reads under one lock, which costs more than a small read does."""
    connection.execute("BEGIN")
    with connection:
        yield


def others_version(connection: sqlite3.Connection) -> int:
    """Changes whenever another connection commits."""
    version: int = connection.execute("PRAGMA data_version").fetchone()[0]
    return version


def files_of(connection: sqlite3.Connection, root: str) -> list[tuple[str, int, int | None]]:
    """Path, stamp and document. A file found unfit has no document, and is not read again."""
    query = "SELECT path, stamp, document FROM files WHERE root = ?"
    return connection.execute(query, (root,)).fetchall()


def file_count(connection: sqlite3.Connection, root: str) -> int:
    query = "SELECT count(document) FROM files WHERE root = ?"
    count: int = connection.execute(query, (root,)).fetchone()[0]
    return count


def is_damage(error: Exception) -> bool:
    """Tells a broken index from a busy or full disk, which rebuilding would not cure."""
    code: int = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
    return code & 0xFF in _DAMAGE_CODES


def discard(file: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{file}{suffix}").unlink(missing_ok=True)


def identity(file: Path) -> int | None:
    """Changes when another process has discarded the file."""
    try:
        return os.stat(file).st_ino
    except OSError:
        return None
