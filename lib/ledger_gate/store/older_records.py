"""Taking over what the first release recorded outside the journal's own fields."""

import contextlib
import os
import shutil
import stat
import zlib
from pathlib import Path

import msgspec

from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import folders
from ledger_gate.store import local
from ledger_gate.store.migrate import run_script
from ledger_gate.store.sqlite import SqliteDatabase

_DONE_MARK = "older-records-taken"
_FILL_OUTCOMES = "0041_outcomes_of_old_rows.sql"
_SPARE_TABLES = ("decisions", "delegations", "advice_told", "gate_keys")


class _Bypass(msgspec.Struct):
    id: str


def take_over(database: SqliteDatabase) -> None:
    """Does its work once after each install, and again later if the database was not writable."""
    mark, install = folders().state / _DONE_MARK, install_stamp()
    if mark.exists() and mark.read_text("utf-8") == install:
        return
    spare = _spare_folder()
    with database.transaction():
        if spare and (spare / local.FILE_NAME).exists():
            _merge(spare / local.FILE_NAME, database)
        _mark_bypasses(database)
        run_script(database, _FILL_OUTCOMES)
    if spare:
        shutil.rmtree(spare, ignore_errors=True)
    write_atomically(mark, install.encode())


def install_stamp() -> str:
    """It changes with each install, since a rollback may have left old rows again."""
    try:
        return str(folders().user.active_link.lstat().st_mtime_ns)
    except OSError:
        return ""


def _spare_folder() -> Path | None:
    """Where that release kept a second database while the first could not be written."""
    name = f"ledger-gate-{os.getuid()}-{zlib.crc32(os.fsencode(folders().state)):08x}"
    folder = Path("/dev/shm" if os.path.isdir("/dev/shm") else "/tmp", name)
    try:
        found = folder.lstat()
    except OSError:
        return None
    # Anybody may create a folder of that name.
    is_private = found.st_uid == os.getuid() and not found.st_mode & 0o077
    return folder if is_private and stat.S_ISDIR(found.st_mode) else None


def _merge(file: Path, database: SqliteDatabase) -> None:
    if not local.is_sound(file):  # or its damage would be taken for the journal's
        return
    with contextlib.closing(SqliteDatabase(str(file))) as spare:
        for table in _SPARE_TABLES:
            # Hooks counted their calls in the spare, so its gate state is the newer one.
            on_conflict = "REPLACE" if table == "gate_keys" else "IGNORE"
            for row in spare.rows(f"SELECT * FROM {table} ORDER BY rowid"):
                row.pop("id", None)
                columns, values = ", ".join(row), ", ".join(f":{name}" for name in row)
                sql = f"INSERT OR {on_conflict} INTO {table} ({columns}) VALUES ({values})"
                database.run(sql, row)


def _mark_bypasses(database: SqliteDatabase) -> None:
    """Where the guard asked, only bypass.log knows that the gate was bypassed."""
    for log in folders().state.glob("bypass.log*"):
        for line in log.read_text("utf-8", "replace").splitlines():
            with contextlib.suppress(msgspec.DecodeError):  # cut short by a full disk
                database.run(
                    "UPDATE decisions SET gate = 'bypass' WHERE call_id = :id AND gate = ''",
                    {"id": msgspec.json.decode(line, type=_Bypass).id},
                )
