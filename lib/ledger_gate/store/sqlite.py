"""One connection to one SQLite file, shared safely between threads."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from ledger_gate.store.database import Parameters, Row
from ledger_gate.store.migrate import migrate

IN_MEMORY = ":memory:"
_USUAL_WAIT_SECONDS = 3
_LONGEST_WAIT_SECONDS = 60
_ATTEMPT_SECONDS = 0.1
_NONE: Parameters = {}

# Set by a thread that answers a hook: the `time.monotonic()` up to which it may wait for a lock.
wait_deadline: ContextVar[float | None] = ContextVar("wait_deadline", default=None)


class SqliteDatabase:
    def __init__(self, path: str) -> None:
        self.path = path
        self.is_in_memory = path == IN_MEMORY
        self._lock = threading.RLock()
        if not self.is_in_memory and not os.path.exists(path):
            os.close(os.open(path, os.O_CREAT, 0o600))  # SQLite gives its side files this mode
        self._connection = sqlite3.connect(
            path, timeout=_ATTEMPT_SECONDS, isolation_level=None, check_same_thread=False
        )
        # SQLite knows the case of ASCII alone. Its `lower` is left as it is, for its speed.
        self._connection.create_function("upper", 1, _upper, deterministic=True)
        self._inode = self._inode_on_disk()
        try:
            self._execute("PRAGMA journal_mode = WAL")
            # A commit then survives the death of any process without waiting for the disk.
            self._execute("PRAGMA synchronous = NORMAL")
            migrate(self, serial="INTEGER PRIMARY KEY")
        except BaseException:
            self.close()
            raise

    def rows(self, sql: str, parameters: Parameters = _NONE) -> list[Row]:
        with self._lock:
            cursor = self._execute(sql, parameters)
            names = [column[0] for column in cursor.description or ()]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def run(self, sql: str, parameters: Parameters = _NONE) -> int:
        with self._lock:
            return self._execute(sql, parameters).rowcount

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, write_transaction(self._connection, end_of_wait):
            yield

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

    def _execute(self, sql: str, parameters: Parameters = _NONE) -> sqlite3.Cursor:
        return execute_when_free(self._connection, sql, parameters, end_of_wait)


def execute_when_free(
    connection: sqlite3.Connection,
    sql: str,
    parameters: Parameters | Sequence[object],
    deadline: Callable[[], float],
) -> sqlite3.Cursor:
    """SQLite's own timeout cannot differ by thread, and a change of journal mode ignores it."""
    give_up_at = None
    while True:
        try:
            return connection.execute(sql, parameters)
        except sqlite3.OperationalError as error:
            give_up_at = give_up_at or deadline()
            if error_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > give_up_at:
                raise
            time.sleep(0.001)


@contextmanager
def write_transaction(
    connection: sqlite3.Connection, deadline: Callable[[], float]
) -> Iterator[None]:
    """One that is opened inside another joins it."""
    if connection.in_transaction:
        yield
        return
    execute_when_free(connection, "BEGIN IMMEDIATE", (), deadline)
    try:
        yield
        execute_when_free(connection, "COMMIT", (), deadline)
    finally:
        connection.rollback()


def error_code(error: BaseException) -> int:
    """SQLite's primary result code, or 0 for an error of another kind."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _upper(text: str | None) -> str | None:
    return text and text.upper()


def end_of_wait(seconds_outside_hooks: float = _USUAL_WAIT_SECONDS) -> float:
    now = time.monotonic()
    return min(wait_deadline.get() or now + seconds_outside_hooks, now + _LONGEST_WAIT_SECONDS)
