"""Seeded damage to what clients, agents and users write: each text is read or refused."""

import contextlib
import io
import json
import random
from pathlib import Path

import pytest

from governed_agents.gates.suite.reports import read_go_events
from ledger_gate.base.errors import UserError
from ledger_gate.clients import jsonc, patches, registry
from ledger_gate.clients.transcripts import Reader
from ledger_gate.core.events import Kind
from ledger_gate.ledger.issues.reading import read_issue
from ledger_gate.ledger.notebooks import cells_of
from ledger_gate.ledger.references.questions import recognise
from ledger_gate.verify.claims.code import is_same_code
from ledger_gate.verify.claims.message import claims_in
from ledger_gate.verify.claims.output import read_tests
from tests.clients.test_same_verdicts import CLIENTS, SHELL, WRITE, payload
from tests.clients.test_wire import damaged

TIME = "2027-01-02T10:00:00Z"
ODD_VALUES = [None, -1, 10**400, True, "", "\0", "\ud83d", [None], {"a": 1}, "0001-01-01T00:00:00"]
LS = {"command": "ls"}
TRANSCRIPT_LINES = {
    "codex": {
        "timestamp": TIME,
        "payload": {
            "type": "item_completed",
            "started_at_ms": 5,
            "item": {"type": "CommandExecution", "command": ["sh", "-c", "ls"], "cwd": "file:///r"},
        },
    },
    "copilot": {
        "type": "tool.execution_start",
        "timestamp": TIME,
        "data": {"toolCallId": "1", "toolName": "bash", "arguments": LS},
    },
    "gemini": {
        "type": "gemini",
        "timestamp": TIME,
        "toolCalls": [{"id": "1", "name": "run_shell_command", "args": LS, "status": "scheduled"}],
    },
    "opencode": {
        "at": 1,
        "cwd": "/r",
        "is_main": 1,
        "role": "assistant",
        "size": 1,
        "part": {"tool": "bash", "callID": "1", "state": {"status": "completed", "input": LS}},
    },
}
TEXTS = {
    "patch": (patches.as_call, "*** Begin Patch\n*** Update File: a\n*** Move to: b\n-a\n+b\n"),
    "jsonc": (lambda text: jsonc.parse(text.encode(), Path("a")), '{ // c\n"a": [1, /* b */],}'),
    "claim": (claims_in, "All 12 tests pass. I created `a/b.py` and committed it."),
    "output": (read_tests, "FAILED a.py::test_b[1] - assert 1\n=== 1 failed, 2 passed in 0.1s ==="),
    "go": (read_go_events, '{"Action":"fail","Package":"a","Test":"T"}\n' + '{"a":' * 2000),
    "issue": (read_issue, 'It fails:\n  File "a/b.py", line 12, in f\n    at g (a/b.js:12:3)'),
    "notebook": (lambda text: cells_of(text.encode()), '{"cells": [{\n"source": ["a\\n", "b"]}]}'),
    "question": (recognise, "who calls InvoiceBuilder.total_due?"),
}


def with_odd_values(value):
    """Copies in which one value, at any depth, is an odd one."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        yield from (value | {key: odd} for key in value for odd in with_odd_values(value[key]))
    elif isinstance(value, list):
        yield from ([*value[:-1], odd] for odd in with_odd_values(value[-1]))


def damaged_copies(value):
    dice, whole = random.Random(0), json.dumps(value).encode()
    yield from (json.dumps(odd).encode() for odd in with_odd_values(value))
    yield from (damaged(whole, dice) for _ in range(200))


@pytest.mark.parametrize("client", CLIENTS)
def test_a_damaged_payload_of_any_client_is_read_or_refused(client, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # some adapters look up the user's MCP servers
    more = {"timestamp": TIME, "duration_ms": 5, "transcript_path": "t", "tool_use_id": "1"}
    calls = [payload(client, kind, "ls", tmp_path) | more for kind in (SHELL, WRITE)]
    outcomes = set()
    for call in (*calls, calls[0] | {"tool_name": "server-tool"}):
        for data in damaged_copies(call):
            try:
                outcomes.add(registry.parse(data, (Kind.BEFORE_TOOL,), "", client).kind)
            except UserError:
                outcomes.add("refused")
    assert outcomes == {Kind.BEFORE_TOOL, "refused"}


@pytest.mark.parametrize("client", TRANSCRIPT_LINES)
def test_a_damaged_transcript_line_costs_only_itself(client):
    def records(*lines):
        return list(Reader(client, io.BytesIO(b"".join(line + b"\n" for line in lines))).records())

    whole = json.dumps(TRANSCRIPT_LINES[client]).encode()
    expected = records(whole)
    assert expected[0].event.command == "ls"
    for line in damaged_copies(TRANSCRIPT_LINES[client]):
        assert records(line, whole)[-len(expected) :] == expected


@pytest.mark.parametrize("name", TEXTS)
def test_a_damaged_text_is_read_or_refused(name):
    (read, whole), dice, readings = TEXTS[name], random.Random(0), set()
    for _ in range(300):
        with contextlib.suppress(UserError):
            readings.add(repr(read(damaged(whole.encode(), dice).decode(errors="replace"))))
    assert len(readings) > 1


def test_an_unclosed_string_full_of_quotes_is_gone_through_once():
    text = '"' + '\\"' * 140_000  # trying each quote as a start would take many minutes
    assert is_same_code("a.js", text, f"{text}\n// note")
    with pytest.raises(UserError):
        jsonc.parse(text.encode(), Path("a"))
