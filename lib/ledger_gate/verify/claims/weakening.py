"""Tests that a turn skipped, removed or loosened. Only their names and counts are kept."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.verify.claims.model import Outcome, Run
from ledger_gate.verify.claims.records import Records

_MAY_HOLD_TESTS = re.compile(r"test|spec|\.rs$", re.I)
_LARGEST_FILE = 300_000
_MOST_FILES = 20
_THIS_FILE = "session_id = :session AND path = :path"


class Strength(NamedTuple):
    name: str
    checks: int
    exact_checks: int
    skips: int


Inventory = dict[str, Strength]
_decode = msgspec.json.Decoder(Inventory).decode


def note_before(event: Event, context: Context, paths: Iterable[str]) -> None:
    """Before a turn's first edit of a test file, count what its tests check."""
    known = Records(context.database, event.session_id)
    for path in _candidates(paths):
        if not _is_noted(known, path) and (tests := _inventory(path, context)) is not None:
            Records(context.writing(), event.session_id).run(
                "INSERT INTO edited_tests"
                " (session_id, path, agent_id, at, before_edits, after_edits)"
                " VALUES (:session, :path, :agent, :at, :tests, :tests) ON CONFLICT DO NOTHING",
                path=path,
                agent=event.agent_id,
                at=context.now,
                tests=tests,
            )


def read_after(event: Event, context: Context, paths: Iterable[str]) -> dict[str, str]:
    known = Records(context.database, event.session_id)
    found = {p: _inventory(p, context) for p in _candidates(paths) if _is_noted(known, p)}
    return {path: tests for path, tests in found.items() if tests is not None}


def note_after(records: Records, inventories: dict[str, str], now: float) -> None:
    for path, tests in inventories.items():
        sql = f"UPDATE edited_tests SET after_edits = :tests, at = :at WHERE {_THIS_FILE}"
        records.run(sql, path=path, tests=tests, at=now)


def forget(records: Records) -> None:
    records.run("DELETE FROM edited_tests WHERE session_id = :session")


def weakened(records: Records, agent_id: str, runs: list[Run]) -> Iterator[tuple[str, str]]:
    """Each test's name with what was done to it, where that may be why the tests pass."""
    sql = "SELECT * FROM edited_tests WHERE session_id = :session AND :agent IN ('', agent_id)"
    files = [
        (row["at"], _decode(row["before_edits"]), _decode(row["after_edits"]))
        for row in records.rows(sql, agent=agent_id)
    ]
    arrived = [new for _, before, after in files for key, new in after.items() if key not in before]
    for at, before, after in files:
        failures = [run.failed for run in runs if run.result is Outcome.FAILED and run.at < at]
        for key, old in before.items():
            new = after.get(key) or next((t for t in arrived if t.name == old.name), None)
            if new == old:
                continue
            named = re.compile(rf"(?<!\w){re.escape(old.name)}(?!\w)")
            has_failed = any(not names or named.search(names) for names in failures)
            if new and new.skips > old.skips:
                yield old.name, "skipped"
            elif has_failed and not new and not any(t.checks >= old.checks for t in arrived):
                yield old.name, "removed"
            elif has_failed and new and _checks_less(old, new):
                yield old.name, "loosened"


def _checks_less(old: Strength, new: Strength) -> bool:
    return new.checks < old.checks or new.exact_checks < old.exact_checks


def _candidates(paths: Iterable[str]) -> list[str]:
    return list(filter(_MAY_HOLD_TESTS.search, paths))[:_MOST_FILES]


def _is_noted(records: Records, path: str) -> bool:
    return bool(records.rows(f"SELECT 1 FROM edited_tests WHERE {_THIS_FILE}", path=path))


def _inventory(path: str, context: Context) -> str | None:
    """As JSON. None where it is no test file, or cannot be read."""
    from governed_agents.gates.suite.inventory import is_test_file, tests_in

    project = context.repos.project(path)
    name = os.path.relpath(path, project.root if project else context.session_folder)
    if not (is_test_file(name) or name.endswith(".rs")):
        return None
    if not os.path.lexists(path):
        return "{}"
    with contextlib.suppress(OSError):
        is_readable = os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_FILE
        if is_readable and (tests := tests_in(name, Path(path).read_bytes())) is not None:
            counts = {k: (t.name, t.checks, t.exact_checks, t.skips) for k, t in tests.items()}
            return msgspec.json.encode(counts).decode()
    return None
