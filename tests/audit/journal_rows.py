"""Putting many rows into an install's journal at once, and reading its audit files."""

import contextlib
import json
import sqlite3
import time
import uuid


@contextlib.contextmanager
def journal_of(home):
    database = sqlite3.connect(home.state / "ledger-gate.db", timeout=30)
    with contextlib.closing(database), database:
        yield database


def add_rows(home, count, first_at=None, seconds_apart=0.0001):
    """Decisions as a day's work leaves them: one in fifty a denial, a new session every 200."""
    home.cli("log")  # makes the database
    first_at, batch = first_at or time.time() - count * seconds_apart, uuid.uuid4().hex[:8]
    rows = (
        (
            f"{batch}-{number:08}",
            first_at + number * seconds_apart,
            f"{batch}-session-{number // 200}",
            f"toolu_{batch}{number:016}",
            *(("deny", "calls-spent") if number % 50 == 0 else ("pass", "consulted")),
            f"/home/dev/project/src/file{number % 999}.py",
            f"{number:064}",
        )
        for number in range(count)
    )
    with journal_of(home) as database:
        database.executemany(
            "INSERT INTO decisions (call_id, at, session_id, tool_use_id, verdict, rule, subject, "
            "input_hash, gate, event, tool) "
            "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?6, 'PreToolUse', 'Read')",
            rows,
        )


def audit_files(home):
    return sorted((home.state / "audit").glob("*.jsonl"))


def audit_lines(home):
    text = "".join(path.read_text() for path in audit_files(home))
    return [json.loads(line) for line in text.split("\n")[:-1]]
