"""Seeded damage to payloads and answers: each is read or refused, and never crashes."""

import json
import random

from ledger_gate.clients.claude import wire
from ledger_gate.clients.payloads import UnreadablePayload
from ledger_gate.core.citations import Citation, cited_block, read_citations
from ledger_gate.core.events import Kind

PAYLOAD = {
    "session_id": "s",
    "cwd": "/r",
    "hook_event_name": "PreToolUse",
    "tool_name": "Bash",
    "tool_input": {"command": "echo é 😀", "file_path": "a"},
    "mcp_server": {"source": "user"},
}
PIECES = [b'"', b"\\", b"\\ud83d", b"\xff", b"{", b"]", b"null", b"1e999", b"\0", b","]


def damaged(data, dice):
    data = bytearray(data)
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(data))
        data[at : at + dice.randint(0, 6)] = dice.choice(PIECES)
    return bytes(data)


def test_a_damaged_payload_is_read_or_refused():
    dice, outcomes = random.Random(0), set()
    for _ in range(5000):
        try:
            event = wire.parse(damaged(json.dumps(PAYLOAD).encode(), dice), (Kind.BEFORE_TOOL,))
            outcomes.add(bool(event.tool.encode() + (event.command or "").encode()))
        except UnreadablePayload:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_any_citation_survives_its_block_whatever_comes_before_it():
    dice = random.Random(0)
    for _ in range(500):
        name = "".join(dice.choices(["```", "\n", '"', "json cited", "é", "a", "\\"], k=6))
        citations = [Citation(name, 1, 2, name)]
        decoy = cited_block([Citation("decoy.py")])
        answer = f"{name}\n{decoy}\n{cited_block(citations)}\ntrailing words"
        assert read_citations(answer) == citations
        assert isinstance(read_citations(damaged(answer.encode(), dice).decode("latin-1")), list)


def test_an_outside_ledgers_shapes_are_read():
    bare = '```json cited\r\n[{"path": "a.cs", "start_line": "3"}, 7, "b.cs"]\r\n```'
    assert read_citations(bare) == [Citation("a.cs", 3), Citation("b.cs")]
    assert read_citations(json.dumps({"result": bare})) == read_citations(bare)
    assert read_citations('{"citations": [{"path": "a.cs"}]}') == [Citation("a.cs")]
    assert read_citations("Error: result exceeds maximum allowed tokens") == []
