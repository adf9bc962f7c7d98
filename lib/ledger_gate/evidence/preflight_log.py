"""Taking into the journal what the preflight decided alone, when Python could not."""

import contextlib
import os

import msgspec

from ledger_gate.evidence import journal
from ledger_gate.paths import folders
from ledger_gate.projects import find_project
from ledger_gate.store import local
from ledger_gate.store.database import Database
from ledger_gate.store.sqlite import SqliteDatabase

_REASONS = {
    "python-broken": "Python could not start",
    "unreadable": "the hook's input could not be read",
    "bypass": "LEDGER_GATE_BYPASS=1, during a fault",
}


class _Line(msgspec.Struct):
    id: str
    time: float
    session_id: str
    agent_id: str
    cwd: str
    tool: str
    event: str
    verdict: str
    rule: str


def take_in(database: Database) -> None:
    state = folders().state
    with contextlib.suppress(FileNotFoundError):
        os.rename(state / "preflight.log", state / f"preflight.log.{os.urandom(4).hex()}")
    for taken in state.glob("preflight.log.*"):
        with contextlib.suppress(FileNotFoundError):  # another process is doing the same
            with database.transaction():
                for text in taken.read_text("utf-8", "replace").splitlines():
                    with contextlib.suppress(msgspec.DecodeError):  # cut short by a full disk
                        journal.record(database, _entry(msgspec.json.decode(text, type=_Line)))
            taken.unlink()


def _entry(line: _Line) -> journal.Entry:
    project = find_project(line.cwd)
    return journal.Entry(
        call_id=line.id,
        at=line.time,
        developer=journal.local_identity().developer,
        session_id=line.session_id,
        agent_id=line.agent_id,
        event=line.event,
        tool=line.tool,
        verdict=line.verdict,
        rule=line.rule,
        reason=_REASONS.get(line.rule, ""),
        repo=project.repo if project else "",
        cwd=line.cwd,
        via="preflight",
    )


def whole_journal() -> Database:
    """The database to report from, holding also what was decided during a fault."""
    local.merge_spare()

    def brought_up_to_date(database: SqliteDatabase, _trouble: str) -> Database:
        with contextlib.suppress(OSError):
            take_in(database)
        return database

    return local.survive(brought_up_to_date)
