"""This machine's database, and how the gate keeps its verdicts when that database fails.

A corrupt file is set aside and started afresh. While the file cannot be written (a full or
read-only disk), hooks share a spare one in memory-backed storage, which is merged back later.
"""

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ledger_gate.evidence import faults
from ledger_gate.paths import folders, state_folder
from ledger_gate.store import spare_place
from ledger_gate.store.sqlite import IN_MEMORY, SqliteDatabase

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
    return _code(error) in (*_CORRUPT, *_UNWRITABLE) or isinstance(error, Replaced)


def survive(work: Callable[[SqliteDatabase, str], T]) -> T:
    """Call `work(database, trouble)` on the best database that can be had.

    `trouble` is empty, or says for the user what is wrong with the usual one.
    """
    trouble = ""
    for _ in range(4):
        spare = _spare_in_use()
        try:
            chosen = spare or database()
        except (OSError, sqlite3.Error) as error:
            trouble = _recover(error)
            continue
        try:
            return work(chosen, trouble or (spare_place.trouble() if spare else ""))
        except Replaced:
            continue
        except sqlite3.Error as error:
            if not is_storage_failure(error):
                raise
            if spare:
                trouble = spare_place.trouble()
                break
            trouble = _recover(error)
    return work(SqliteDatabase(IN_MEMORY), trouble)


def merge_spare() -> None:
    """Move what the spare holds back into the database, if that can be written again."""
    spare = _spare_in_use()
    if spare is None:
        return
    with contextlib.suppress(OSError, sqlite3.Error), spare.transaction():
        if spare.was_replaced:
            return
        main = database()
        with main.transaction():
            _copy(spare, main, "decisions", "IGNORE")
            _copy(spare, main, "gate_keys", "REPLACE")
        spare_place.discard()
        faults.clear("storage")


def examine() -> str:
    """Check the whole database, mending what can be mended. Returns what is still wrong."""
    path = folders().state / FILE_NAME
    if path.exists() and not _is_sound(path):
        _set_aside(path, sqlite3.DatabaseError("it failed its integrity check"))
    merge_spare()
    return survive(lambda _database, trouble: trouble)


def _code(error: BaseException) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _recover(error: Exception) -> str:
    path = folders().state / FILE_NAME
    if _code(error) in _CORRUPT:
        try:
            return _set_aside(path, error)
        except OSError as failure:
            error = failure
    trouble = f"cannot write {path} ({_cause(error)})"
    faults.report("storage", trouble)
    with contextlib.suppress(OSError, sqlite3.Error):
        _start_spare(path, trouble)
    return trouble


def _cause(error: Exception) -> str:
    """SQLite calls most failures an I/O error, so ask the disk itself."""
    with contextlib.suppress(OSError):
        disk = os.statvfs(folders().state)
        if disk.f_flag & os.ST_RDONLY:
            return "the disk is read-only"
        if disk.f_bavail * disk.f_frsize < 1024 * 1024:
            return "the disk is full"
    return getattr(error, "strerror", None) or str(error)


def _set_aside(path: Path, error: Exception) -> str:
    from filelock import FileLock

    kept = path.with_name(f"{FILE_NAME}.corrupt-{time.time_ns()}")
    trouble = f"the database {path} was corrupt ({error}), so a new one was started"
    with FileLock(state_folder("locks") / FILE_NAME, timeout=3):
        if not _is_sound(path):  # another process may have replaced it already
            for suffix in (*_SIDE_FILES, ""):
                with contextlib.suppress(FileNotFoundError):
                    os.rename(f"{path}{suffix}", f"{kept}{suffix}")
            faults.report("database", f"{trouble}; the old one is {kept}", lasts=3600)
        _shared.pop(str(path), None)
    return trouble


def _is_sound(path: Path) -> bool:
    try:
        with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as probe:
            return bool(probe.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",))
    except sqlite3.Error as error:
        return _code(error) not in _CORRUPT


def _spare_in_use() -> SqliteDatabase | None:
    folder = spare_place.folder()
    path = f"{folder}/{FILE_NAME}"
    if not os.access(path, os.F_OK):
        return None
    try:
        if spare_place.is_private() and (path not in _shared or _shared[path].was_replaced):
            _shared[path] = SqliteDatabase(path)
    except (OSError, sqlite3.Error):
        return None
    return _shared.get(path)


def _start_spare(main: Path, trouble: str) -> None:
    folder = spare_place.folder()
    os.makedirs(folder, mode=0o700, exist_ok=True)
    if not spare_place.is_private():
        return
    spare_place.note_trouble(trouble)
    # Filled under another name, so that no hook counts calls in an empty spare.
    draft = f"{folder}/{os.urandom(4).hex()}.db"
    try:
        with contextlib.closing(SqliteDatabase(draft)) as spare:
            _copy_gate_keys(main, spare)
        os.link(draft, f"{folder}/{FILE_NAME}")
    finally:
        os.unlink(draft)


def _copy_gate_keys(main: Path, spare: SqliteDatabase) -> None:
    # Reading needs the side files; where they cannot be made, the file alone is the whole truth.
    for access in ("mode=ro", "immutable=1"):
        with contextlib.suppress(sqlite3.Error):
            source = sqlite3.connect(f"{main.as_uri()}?{access}", uri=True)
            with contextlib.closing(source), spare.transaction():
                source.row_factory = sqlite3.Row
                for row in source.execute("SELECT * FROM gate_keys"):
                    _insert(spare, "gate_keys", "REPLACE", dict(row))
            return


def _copy(source: SqliteDatabase, target: SqliteDatabase, table: str, on_conflict: str) -> None:
    for row in source.rows(f"SELECT * FROM {table} ORDER BY rowid"):
        row.pop("id", None)
        _insert(target, table, on_conflict, row)


def _insert(target: SqliteDatabase, table: str, on_conflict: str, row: dict[str, object]) -> None:
    values = ", ".join(f":{name}" for name in row)
    target.run(f"INSERT OR {on_conflict} INTO {table} ({', '.join(row)}) VALUES ({values})", row)
