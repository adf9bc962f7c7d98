"""Works out a file's facts when they are first needed, and keeps them by content.

Indexing does not do it, because a question needs the facts of few files.
"""

import os
import signal
import sqlite3
import sys
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

import msgspec

from ledger_gate.base.faults import log_bug
from ledger_gate.ledger import database, sources
from ledger_gate.ledger.references.facts import Facts, decode

_REVISION = b"5"  # raise it when a reader says something else
_VERSIONS_KEPT = 4  # of each path
_STALL_SECONDS = 30
_MAX_NESTING = 3000


class FactStore:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._connection: sqlite3.Connection | None = None
        self._worker: tuple[int, Connection] | None = None
        self.characters_parsed = 0

    def facts(self, path: str, text: str) -> Facts | None:
        """None for a file that cannot be parsed."""
        key = _key(path, text)
        if (packed := self._stored(key)) is None:
            packed = self._parsed(path, text.encode())
            self.characters_parsed += len(text)
            self._keep(key, path, packed)
        try:
            return decode(packed) if packed else None
        except (msgspec.DecodeError, RecursionError):
            return None

    def has(self, path: str, text: str) -> bool:
        return self._stored(_key(path, text)) is not None

    def close(self) -> None:
        self._stop_worker()
        if self._connection:
            self._connection.close()

    def _keep(self, key: bytes, path: str, packed: bytes) -> None:
        if self._connection is None:
            return
        with suppress(sqlite3.Error), database.transaction(self._connection):
            self._connection.execute("REPLACE INTO facts VALUES (?, ?, ?)", (key, path, packed))
            self._connection.execute(
                "DELETE FROM facts WHERE rowid IN (SELECT rowid FROM facts WHERE path = ? "
                f"ORDER BY rowid DESC LIMIT -1 OFFSET {_VERSIONS_KEPT})",
                (path,),
            )

    def _stored(self, key: bytes) -> bytes | None:
        try:
            self._connection = self._connection or _connect(self._file)
            row = self._connection.execute("SELECT data FROM facts WHERE key = ?", (key,))
            return next((bytes(data) for (data,) in row), None)
        except (sqlite3.Error, OSError) as error:  # without the cache it only takes longer
            if isinstance(error, sqlite3.Error) and database.is_damage(error):
                database.discard(self._file)
            return None

    def _parsed(self, path: str, data: bytes) -> bytes:
        self._worker = self._worker or _start_worker()
        _, pipe = self._worker
        with suppress(EOFError, OSError):
            pipe.send((path, data))
            if pipe.poll(_STALL_SECONDS):
                return pipe.recv_bytes()
        self._stop_worker()
        return b""

    def _stop_worker(self) -> None:
        if self._worker:
            (pid, pipe), self._worker = self._worker, None
            pipe.close()
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def _key(path: str, text: str) -> bytes:
    return sources.digest(b"\0".join([_REVISION, path.encode(), text.encode()]))


def _connect(file: Path) -> sqlite3.Connection:
    file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    file.touch(mode=0o600)
    connection = sqlite3.connect(file, timeout=1, isolation_level=None)
    connection.executescript(
        "PRAGMA synchronous = OFF;"
        "CREATE TABLE IF NOT EXISTS facts (key BLOB PRIMARY KEY, path TEXT, data BLOB);"
        "CREATE INDEX IF NOT EXISTS facts_by_path ON facts (path);"
    )
    return connection


def _start_worker() -> tuple[int, Connection]:
    """Like the indexer's workers, it has limits on memory and time, and may be ended by them."""
    from ledger_gate.ledger.references.languages.registry import read_facts
    from ledger_gate.ledger.workers import allow_time_for, limit_this_process

    ours, theirs = Pipe()
    if pid := os.fork():
        theirs.close()
        return pid, ours
    try:
        ours.close()
        limit_this_process()
        sys.setrecursionlimit(_MAX_NESTING)
        while True:
            path, data = theirs.recv()
            allow_time_for(2 * len(data))
            facts = read_facts(path, data)
            theirs.send_bytes(msgspec.msgpack.encode(facts) if facts else b"")
    except (EOFError, OSError, MemoryError, RecursionError):
        pass
    except Exception as error:
        log_bug("reading a file's references", error)
    finally:
        os._exit(0)
