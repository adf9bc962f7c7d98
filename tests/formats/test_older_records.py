"""What the first release kept beside its journal's fields is taken over."""

import contextlib
import json
import os
import shutil
import sqlite3
import time
import zlib
from pathlib import Path

import msgspec
import pytest

from ledger_gate.store.journal import OUTCOMES
from ledger_gate.team.protocol import Record
from tests.formats.test_formats import V1, restore

pytestmark = pytest.mark.in_process

# The event, verdict, rule and guard's decision of an old row, and the field that takes its rule.
OLD_ROWS = [
    ("PreToolUse", "pass", "bypass", "", "gate"),
    ("PreToolUse", "deny", "calls-spent", "ask", "gate"),
    ("PreToolUse", "deny", "off", "deny", "guard"),  # a user's rule may have any name
    ("UserPromptSubmit", "deny", "no-keys", "", "guard"),
    ("PreToolUse", "deny", "run-sandbox", "", "sandbox"),
    ("SubagentStop", "pass", "contract-failed", "", "verification"),
    ("PreToolUse", "deny", "python-broken", "", ""),
    ("PolicyChange", "changed", "token-created", "", ""),
]


def add_old_rows(file, rows):
    with contextlib.closing(sqlite3.connect(file)) as database, database:
        for call_id, (event, verdict, rule, guard) in rows.items():
            detail = f'{{"guard":"{guard}"}}' if guard else "{}"
            database.execute(
                "INSERT INTO decisions (call_id, at, session_id, event, verdict, rule, detail) "
                "VALUES (?, ?, 'old', ?, ?, ?, ?)",
                (call_id, time.time(), event, verdict, rule, detail),
            )


@pytest.fixture
def journal(installed):
    restore(V1 / "journal.sql", installed.state / "ledger-gate.db")
    return installed.state / "ledger-gate.db"


def test_old_rows_and_an_old_laptops_records_get_their_outcomes(installed, journal):
    add_old_rows(journal, {str(n): row[:4] for n, row in enumerate(OLD_ROWS)})
    stored = installed.decisions("--session", "old")
    for row, (event, verdict, rule, guard, field) in zip(stored, OLD_ROWS, strict=True):
        sent = {"call_id": "a", "at": 1, "event": event, "verdict": verdict, "rule": rule}
        received = msgspec.json.decode(json.dumps(sent | {"detail": {"guard": guard}}), type=Record)
        expected = {name: rule if name == field else "" for name in OUTCOMES} | {"client": "claude"}
        assert {name: row[name] for name in expected} == expected
        assert {name: getattr(received, name) for name in expected} == expected


def test_an_old_bypass_that_the_guard_asked_about_is_reviewed(installed, journal):
    add_old_rows(journal, {"asked": ("PreToolUse", "ask", "publish", "ask")})
    (installed.state / "bypass.log").write_text('{"id":"cut sh\n{"id":"asked"}\n')
    groups = installed.json("bypasses")["groups"]
    assert [group["calls"] for group in groups if group["session_id"] == "old"] == [1]


def test_a_spare_database_is_taken_over_with_its_contracts(installed, journal, request):
    name = f"ledger-gate-{os.getuid()}-{zlib.crc32(os.fsencode(installed.state)):08x}"
    spare = Path("/dev/shm" if os.path.isdir("/dev/shm") else "/tmp", name)
    spare.mkdir(mode=0o700)
    request.addfinalizer(lambda: shutil.rmtree(spare, ignore_errors=True))
    restore(V1 / "journal.sql", spare / journal.name)
    add_old_rows(spare / journal.name, {"spare": OLD_ROWS[0][:4]})
    with contextlib.closing(sqlite3.connect(spare / journal.name)) as database, database:
        database.execute("INSERT INTO delegations VALUES ('old', 'c', 1, '', '', 'working', '{}')")
    assert [row["gate"] for row in installed.decisions("--session", "old")] == ["bypass"]
    with contextlib.closing(sqlite3.connect(journal)) as database:
        assert database.execute("SELECT 1 FROM delegations WHERE session_id = 'old'").fetchall()
    assert not spare.exists()
