"""The undo store: one SQLite file, apart from the journal so that neither waits for the other.

Paths are stored as bytes, because a file's name need not be text.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from ledger_gate.base.paths import folders, state_folder
from ledger_gate.store.sqlite import end_of_wait, error_code, execute_when_free, write_transaction

FAILURES = (sqlite3.Error, OSError)
_FILE = "undo/store.db"
# One scan holds the store for seconds, and a command may have to wait for many in a row.
_LEAST_WAIT_SECONDS, _COMMAND_WAIT_SECONDS = 2, 60
_ATTEMPT_SECONDS = 0.01
_SCHEMA = """
CREATE TABLE chunks (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB UNIQUE,
    data BLOB);
CREATE TABLE contents (id TEXT PRIMARY KEY, size INTEGER, chunks TEXT) WITHOUT ROWID;
-- What is being followed. `since` is the oldest state that can still be compared with.
CREATE TABLE roots (path BLOB PRIMARY KEY, is_project INTEGER, seen REAL,
    since INTEGER);
-- What was last seen. A pending folder is not yet listed, and a pending file not yet read.
CREATE TABLE files (folder BLOB, name BLOB, version TEXT, signature TEXT,
    is_pending INTEGER, PRIMARY KEY (folder, name)) WITHOUT ROWID;
CREATE INDEX pending_files ON files (folder) WHERE is_pending;
CREATE TABLE calls (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT,
    call BLOB);
CREATE TABLE changes (id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL, kind TEXT,
    root BLOB, session_id TEXT, agent_id TEXT, call_key TEXT, tool TEXT, subject TEXT,
    is_authored INTEGER, is_partial INTEGER, reverses TEXT DEFAULT '[]', lost INTEGER DEFAULT 0);
CREATE INDEX changes_by_call ON changes (session_id, call_key);
-- Change 0 is whatever happened outside calls.
CREATE TABLE edits (id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL, change INTEGER,
    path BLOB, before TEXT, after TEXT);
CREATE INDEX edits_by_path ON edits (path);
CREATE INDEX edits_by_change ON edits (change);
"""
_ADDITIONS = """
CREATE INDEX IF NOT EXISTS links ON files (folder) WHERE version LIKE 'link%';
ALTER TABLE changes ADD COLUMN guessed_seconds REAL DEFAULT 0;
ALTER TABLE changes ADD COLUMN authors TEXT DEFAULT '[]';
ALTER TABLE changes ADD COLUMN is_passed_over INTEGER DEFAULT 0;
CREATE INDEX unchecked ON changes (session_id) WHERE lost IS NULL;
"""
_MIGRATIONS = (_SCHEMA, _ADDITIONS)


class Store:
    def __init__(self, path: str) -> None:
        self.path = path
        self._lock = threading.RLock()
        if not os.path.exists(path):
            state_folder("undo")
            os.close(os.open(path, os.O_CREAT, 0o600))
        self.inode = os.stat(path).st_ino
        self._connection = sqlite3.connect(
            path, timeout=_ATTEMPT_SECONDS, isolation_level=None, check_same_thread=False
        )
        self.rows("PRAGMA synchronous = NORMAL")
        self.rows("PRAGMA journal_size_limit = 4000000")
        if self.value("PRAGMA user_version") < len(_MIGRATIONS):
            self._migrate()

    def _migrate(self) -> None:
        self.rows("PRAGMA auto_vacuum = INCREMENTAL")
        self.rows("PRAGMA journal_mode = WAL")
        with self.transaction():
            version = self.value("PRAGMA user_version")  # another process may have been first
            for statement in "".join(_MIGRATIONS[version:]).split(";"):
                self.rows(statement)
            if not version:
                # States are numbers of edits. Those of a deleted store must not come again.
                self.rows("INSERT INTO sqlite_sequence VALUES ('edits', ?)", time.time_ns() // 1000)
            self.rows(f"PRAGMA user_version = {max(version, len(_MIGRATIONS))}")

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        with self._locked():
            return self._execute(sql, parameters).fetchall()

    def value(self, sql: str, *parameters: object) -> Any:
        found = self.rows(sql, *parameters)
        return found[0][0] if found else None

    def insert(self, sql: str, *parameters: object) -> int:
        with self._locked():
            return self._execute(sql, parameters).lastrowid or 0

    def run_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        with self._locked():
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._locked(), write_transaction(self._connection, _end_of_wait):
            yield

    @property
    def used_bytes(self) -> int:
        pages = self.value("PRAGMA page_count") - self.value("PRAGMA freelist_count")
        return int(pages * self.value("PRAGMA page_size"))

    def shrink(self, pages: int) -> None:
        with self.transaction():
            for _ in range(min(pages, self.value("PRAGMA freelist_count"))):
                self.rows("PRAGMA incremental_vacuum(1)")

    def _execute(self, sql: str, parameters: Sequence[object] = ()) -> sqlite3.Cursor:
        return execute_when_free(self._connection, sql, parameters, _end_of_wait)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        if not self._lock.acquire(timeout=_end_of_wait() - time.monotonic()):
            error = sqlite3.OperationalError("database is locked")
            error.sqlite_errorcode = sqlite3.SQLITE_BUSY
            raise error
        try:
            yield
        finally:
            self._lock.release()


def _end_of_wait() -> float:
    return max(end_of_wait(_COMMAND_WAIT_SECONDS), time.monotonic() + _LEAST_WAIT_SECONDS)


_shared: Store | None = None


def store_path() -> str:
    return f"{folders().state}/{_FILE}"


def existing_store() -> Store | None:
    """The connection that this process shares, unless nothing was ever saved."""
    global _shared
    path = store_path()
    try:
        inode = os.stat(path).st_ino
    except OSError:
        _shared = None  # or a store that was deleted would keep its room on the disk
        return None
    if _shared is None or (_shared.path, _shared.inode) != (path, inode):
        _shared = Store(path)
    return _shared


def open_store() -> Store:
    global _shared
    _shared = existing_store() or Store(store_path())
    return _shared


def is_locked(error: Exception) -> bool:
    return error_code(error) == sqlite3.SQLITE_BUSY


def set_aside_if_corrupt(error: Exception) -> None:
    """The next call then starts a new store."""
    if error_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        for suffix in ("-wal", "-shm", ""):
            with suppress(OSError):
                os.replace(f"{store_path()}{suffix}", f"{store_path()}.corrupt{suffix}")


def beneath(column: str) -> str:
    """SQL for `column` being a path or under it. Its parameters come from `bounds`."""
    return f"({column} >= ? AND {column} < ? AND ({column} = ? OR {column} >= ?))"


def bounds(path: str) -> tuple[bytes, bytes, bytes, bytes]:
    name = os.fsencode(path)
    return name, name + b"0", name, name + b"/"  # `0` follows `/`
