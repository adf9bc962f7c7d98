"""Taking into the journal what was decided while Python or the database was not working."""

import contextlib
import os
import sqlite3

import msgspec

from ledger_gate.base import faults
from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import folders
from ledger_gate.base.projects import find_project
from ledger_gate.store import journal, local, reserve
from ledger_gate.store.database import Database
from ledger_gate.store.sqlite import SqliteDatabase

_REASONS = {
    "python-broken": "Python could not start",
    "unreadable": "the hook's input could not be read",
    "bypass": "LEDGER_GATE_BYPASS=1, during a fault",
}


class _Line(msgspec.Struct):
    call_id: str = msgspec.field(name="id")
    at: float = msgspec.field(name="time")
    session_id: str
    agent_id: str
    cwd: str
    tool: str
    event: str
    verdict: str
    rule: str
    client: str = "claude"  # the first release wrote none, and was wired for no other


def take_in(database: Database) -> None:
    def keep(lines: bytes) -> None:
        with database.transaction():
            for text in lines.decode(errors="replace").split("\n"):
                with contextlib.suppress(msgspec.DecodeError):  # cut short by a full disk
                    journal.record(database, _entry(text))

    reserve.hand_over(keep)
    state = folders().state
    with contextlib.suppress(FileNotFoundError):
        os.rename(
            state / journal.WAITING_LOG, state / f"{journal.WAITING_LOG}.{os.urandom(4).hex()}"
        )
    for taken in state.glob(f"{journal.WAITING_LOG}.*"):
        with contextlib.suppress(FileNotFoundError):  # another process is doing the same
            keep(taken.read_bytes())
            taken.unlink()


def _entry(text: str) -> journal.Entry:
    with contextlib.suppress(msgspec.ValidationError):
        return msgspec.json.decode(text, type=journal.Entry)
    line = msgspec.json.decode(text, type=_Line)  # the preflight knows less
    project = find_project(line.cwd)
    return journal.Entry(
        **msgspec.structs.asdict(line),
        developer=journal.local_identity().developer,
        gate="bypass" if line.rule == "bypass" else "",
        reason=_REASONS.get(line.rule, ""),
        repo=project.repo if project else "",
        via="preflight",
    )


def whole_journal() -> Database:
    """The database to report from, with what was decided during a fault. Empty if unreadable."""
    return local.with_database(_brought_up_to_date)[0]


def readable_journal() -> Database:
    """The same, for a report that would mislead if it were empty."""
    database, trouble = local.with_database(_brought_up_to_date)
    if database.is_in_memory:
        raise UserError(f"the journal cannot be opened: {trouble}.")
    return database


def _brought_up_to_date(database: SqliteDatabase, trouble: str) -> tuple[SqliteDatabase, str]:
    from ledger_gate.store.older_records import take_over

    if database.is_in_memory:
        return database, trouble
    with contextlib.suppress(OSError, sqlite3.OperationalError):  # it can still be read
        take_over(database)
        take_in(database)
    if any(fault.name == faults.STORAGE for fault in faults.active()):
        local.write_trouble()
    return database, trouble
