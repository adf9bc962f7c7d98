"""One connection to one SQLite file, shared safely between threads."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ledger_gate.store.database import Parameters, Row
from ledger_gate.store.migrate import migrate

IN_MEMORY = ":memory:"
_BUSY_SECONDS = 3
_NONE: Parameters = {}


class SqliteDatabase:
    def __init__(self, path: str) -> None:
        self.path = path
        self._lock = threading.RLock()
        if path != IN_MEMORY and not os.path.exists(path):
            os.close(os.open(path, os.O_CREAT, 0o600))  # SQLite gives its side files this mode
        self._connection = sqlite3.connect(
            path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        self._inode = self._inode_on_disk()
        try:
            self._use_write_ahead_log()
            migrate(self, serial="INTEGER PRIMARY KEY")
        except BaseException:
            self.close()
            raise

    def rows(self, sql: str, parameters: Parameters = _NONE) -> list[Row]:
        with self._lock:
            cursor = self._connection.execute(sql, parameters)
            names = [column[0] for column in cursor.description or ()]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def run(self, sql: str, parameters: Parameters = _NONE) -> int:
        with self._lock:
            return self._connection.execute(sql, parameters).rowcount

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._connection.execute("COMMIT")
            finally:
                self._connection.rollback()

    @property
    def was_replaced(self) -> bool:
        """Whether the file was deleted or swapped, so that writes here would be lost."""
        return self._inode_on_disk() != self._inode

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _inode_on_disk(self) -> int | None:
        try:
            return os.stat(self.path).st_ino
        except OSError:
            return None

    def _use_write_ahead_log(self) -> None:
        # Changing the journal mode ignores the busy timeout, and first users race to change it.
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        # A commit then survives the death of any process without waiting for the disk.
        self._connection.execute("PRAGMA synchronous = NORMAL")
