"""The journal: one row for each decision and each policy change."""

import contextlib
import os
import pwd
import re
import time
from functools import cache
from typing import Any

import msgspec

from governed_agents.secrets import redact
from ledger_gate.base.files import append_line
from ledger_gate.base.identity import Identity
from ledger_gate.base.paths import folders
from ledger_gate.store import reserve
from ledger_gate.store.database import Database, Row
from ledger_gate.store.local import with_database
from ledger_gate.store.sqlite import SqliteDatabase

POLICY_CHANGE = "PolicyChange"
STARTER = "starter file"  # the summary of the change that only wrote a file for the first time
# The columns in which each feature notes its own outcome, whichever of them decided the call.
OUTCOMES = ("gate", "guard", "verification", "sandbox")
CONSULTING = "consulting"  # the gate's outcome at the start of a consult
WAITING_LOG = "preflight.log"  # records that could not be put in the database yet
_ONLY_COUNTS = re.compile(r"(?:call \d+ of \d+)?")  # the reason of most calls holds no secret
_LONGEST_TEXT = 4096


class Entry(msgspec.Struct, kw_only=True):
    """A row of `decisions`."""

    call_id: str  # unique to one hook process, so that a retry is not recorded twice
    at: float
    developer: str = ""
    team: str = ""
    client: str = ""
    session_id: str = ""
    agent_id: str = ""
    event: str
    tool: str = ""
    tool_use_id: str = ""
    verdict: str
    rule: str = ""  # the one that decided
    reason: str = ""
    summary: str = ""  # the reason in short, where that also tells the agent what to do
    gate: str = ""
    guard: str = ""
    verification: str = ""
    sandbox: str = ""
    mode: str = ""
    repo: str = ""
    cwd: str = ""
    subject: str = ""  # the command, path or query, with secrets masked
    input_hash: str = ""  # of the tool input or the prompt
    policy_hash: str = ""
    via: str = ""  # daemon, entrypoint, preflight or http
    microseconds: int = 0
    detail: dict[str, Any] = {}


_COLUMNS = Entry.__struct_fields__
_INSERT = (
    f"INSERT INTO decisions ({', '.join(_COLUMNS)}) "
    f"VALUES ({', '.join(f':{column}' for column in _COLUMNS)}) ON CONFLICT (call_id) DO NOTHING"
)


def record(database: Database, entry: Entry) -> bool:
    """Write the entry. False means that this call has been recorded before."""
    row = _masked(entry)
    row["detail"] = msgspec.json.encode(entry.detail).decode()
    return database.run(_INSERT, row) == 1


def record_later(entry: Entry) -> None:
    """While the database cannot be written."""
    line = msgspec.json.encode(_masked(entry))
    if not reserve.add(line):
        with contextlib.suppress(OSError):
            append_line(folders().state / WAITING_LOG, line)


def record_locally(entry: Entry) -> None:
    def keep(database: SqliteDatabase, _trouble: str) -> None:
        if database.is_in_memory:
            record_later(entry)
        else:
            record(database, entry)

    with_database(keep)


def _masked(entry: Entry) -> Row:
    row = msgspec.structs.asdict(entry)
    if not _ONLY_COUNTS.fullmatch(entry.reason):
        row["reason"] = redact(entry.reason[:_LONGEST_TEXT])
    row["summary"] = entry.summary and redact(entry.summary[:_LONGEST_TEXT])
    row["cwd"] = entry.cwd[:_LONGEST_TEXT]
    return row


def has_call(database: Database, call_id: str) -> bool:
    return bool(database.rows("SELECT 1 FROM decisions WHERE call_id = :id", {"id": call_id}))


def recorded(database: Database, call_id: str) -> Entry:
    row = database.rows("SELECT * FROM decisions WHERE call_id = :id", {"id": call_id})[0]
    return msgspec.convert({**row, "detail": msgspec.json.decode(row["detail"])}, Entry)


def record_change(
    file: str, revision: str, author: str, edit_id: str = "", summary: str = ""
) -> None:
    """Note that a policy file has a new revision. No author means that it was edited directly.

    Processes that meet one edit at once give the same `edit_id`, and it is recorded once.
    """
    entry = change_entry(file, revision, author)
    entry.call_id, entry.summary = edit_id or entry.call_id, summary
    record_locally(entry)


def change_entry(file: str, revision: str, author: str) -> Entry:
    return Entry(
        call_id=new_call_id(),
        at=time.time(),
        developer=author or local_identity().developer,
        event=POLICY_CHANGE,
        verdict="changed",
        subject=file,
        policy_hash=revision,
    )


def new_call_id() -> str:
    return f"{time.time():.6f}-{os.urandom(6).hex()}"


@cache
def local_identity() -> Identity:
    try:
        return Identity(pwd.getpwuid(os.getuid()).pw_name)
    except KeyError:  # a container's user need not have a name
        return Identity(str(os.getuid()))
