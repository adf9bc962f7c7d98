"""This machine's database, and what happens when it fails.

A corrupt file is set aside and started afresh. One that cannot be written is reported as a fault.
"""

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ledger_gate.base import faults
from ledger_gate.base.paths import folders, state_folder
from ledger_gate.store.sqlite import IN_MEMORY, SqliteDatabase, error_code

T = TypeVar("T")

FILE_NAME = "ledger-gate.db"
_CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_UNWRITABLE = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_PERM,
)
_SIDE_FILES = ("-wal", "-shm")
_ATTEMPTS = 3
_shared: dict[str, SqliteDatabase] = {}


class Replaced(Exception):
    """The database moved while this process waited for it; the work must start again."""


def open_database() -> SqliteDatabase:
    """A connection of the caller's own, for work that must not hold up other threads."""
    return SqliteDatabase(str(state_folder() / FILE_NAME))


def database() -> SqliteDatabase:
    """The connection that this process shares."""
    path = f"{folders().state}/{FILE_NAME}"
    held = _shared.get(path)
    if held is None or held.was_replaced:
        held = _shared[path] = open_database()
    return held


def is_storage_failure(error: BaseException) -> bool:
    return error_code(error) in (*_CORRUPT, *_UNWRITABLE) or isinstance(error, Replaced)


def with_database(work: Callable[[SqliteDatabase, str], T]) -> T:
    """Call `work(database, trouble)`. If the database fails, call it on an empty one in memory.

    `trouble` is empty, or tells the user what went wrong.
    """
    trouble = ""
    for _ in range(_ATTEMPTS):
        opened = None
        try:
            opened = database()
            return work(opened, trouble)
        except Exception as error:
            if not is_storage_failure(error) and (opened or not isinstance(error, OSError)):
                raise
            failure = error
        if error_code(failure) in _CORRUPT:
            try:
                trouble = _set_aside(folders().state / FILE_NAME, failure)
            except OSError as error:
                failure = error
                break
        elif not isinstance(failure, Replaced):
            break
    trouble = f"cannot write {folders().state / FILE_NAME} ({_cause(failure)})"
    faults.report(faults.STORAGE, trouble)
    return work(SqliteDatabase(IN_MEMORY), trouble)


def write_trouble() -> str:
    """Try a write that changes nothing. Returns why it failed, or else clears the fault."""

    def probe(database: SqliteDatabase, trouble: str) -> str:
        if database.is_in_memory:
            return trouble
        database.run("PRAGMA user_version = 0")
        faults.clear(faults.STORAGE)
        return ""

    return with_database(probe)


def examine() -> str:
    """Check the whole database, mending what can be mended. Returns what is still wrong."""
    path = folders().state / FILE_NAME
    if path.exists() and not is_sound(path):
        _set_aside(path, sqlite3.DatabaseError("it failed its integrity check"))
    return write_trouble()


def _cause(error: Exception) -> str:
    if error_code(error) == sqlite3.SQLITE_BUSY:
        return "another process keeps it locked"
    # SQLite calls most failures an I/O error, so ask the disk itself.
    return faults.disk_trouble() or getattr(error, "strerror", None) or str(error)


def _set_aside(path: Path, error: Exception) -> str:
    from filelock import FileLock

    kept = path.with_name(f"{FILE_NAME}.corrupt-{time.time_ns()}")
    trouble = f"the database {path} was corrupt ({error}), so a new one was started"
    with FileLock(state_folder("locks") / FILE_NAME, timeout=3):
        if not is_sound(path):  # another process may have replaced it already
            for suffix in (*_SIDE_FILES, ""):
                with contextlib.suppress(FileNotFoundError):
                    os.rename(f"{path}{suffix}", f"{kept}{suffix}")
            faults.report("database", f"{trouble}; the old one is {kept}", lasts=3600)
        _shared.pop(str(path), None)
    return trouble


def is_sound(path: Path) -> bool:
    try:
        with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as probe:
            return bool(probe.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",))
    except sqlite3.Error as error:
        return error_code(error) not in _CORRUPT
