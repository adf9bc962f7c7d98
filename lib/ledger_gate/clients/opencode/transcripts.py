"""OpenCode's sessions, which are rows of SQLite, as lines and records that name no client."""

import contextlib
import io
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from ledger_gate.base.paths import folders
from ledger_gate.clients.claude.wire import recorded_call
from ledger_gate.clients.opencode.settings import data_folder
from ledger_gate.clients.opencode.wire import in_vocabulary
from ledger_gate.clients.payloads import UnreadablePayload, decode_with_halves
from ledger_gate.clients.transcripts import (
    Message,
    Record,
    Subagent,
    ToolCall,
    ToolResult,
    Transcript,
)

# A session's own time moves only at a prompt, and a turn can be long.
_LONGEST_TURN_SECONDS = 86_400
_SESSIONS = """
WITH RECURSIVE family (id, root) AS (
    SELECT id, id FROM session WHERE parent_id IS NULL AND time_updated >= :awake
    UNION SELECT session.id, root FROM session JOIN family ON parent_id = family.id
)
SELECT session.id, root, directory, count(*), max(part.time_updated) AS newest
FROM family JOIN session USING (id) JOIN part ON session_id = session.id
GROUP BY session.id HAVING newest >= :since
"""
_LINES = """
SELECT CAST(json_object(
    'at', part.time_created / 1000.0, 'cwd', directory, 'is_main', parent_id IS NULL,
    'role', json_extract(message.data, '$.role'),
    'size', length(coalesce(json_extract(part.data, '$.state.output'), '')),
    'part', json_remove(part.data, '$.state.output', '$.state.metadata', '$.state.attachments')
) AS BLOB)
FROM part JOIN message ON message.id = message_id JOIN session ON session.id = part.session_id
WHERE part.session_id = :id AND json_extract(part.data, '$.type') IN ('text', 'tool')
ORDER BY part.time_created, part.id
"""


class _State(msgspec.Struct):
    status: str = ""
    input: dict[str, Any] = {}
    error: str = ""


class _Part(msgspec.Struct):
    text: str = ""
    synthetic: bool = False
    tool: str = ""
    call_id: str = msgspec.field(default="", name="callID")
    state: _State | None = None


class _Line(msgspec.Struct):
    at: float
    cwd: str
    is_main: int
    role: str
    size: int
    part: _Part


_decode = msgspec.json.Decoder(_Line).decode


def written_since(since: float) -> Iterator[Transcript]:
    database = data_folder(folders().user) / "opencode.db"
    times = {"awake": (since - _LONGEST_TURN_SECONDS) * 1000, "since": since * 1000}
    with contextlib.suppress(OSError):
        for own, root, cwd, parts, newest in _rows(database, _SESSIONS, times):
            # Rows change in place, so each change counts as a new file, to be read afresh.
            path = f"{database}#{own}"
            yield Transcript("opencode", root, path, parts, newest, newest / 1000, cwd)


def lines_of(path: str) -> BinaryIO:
    database, _, session = path.rpartition("#")
    rows = _rows(Path(database), _LINES, {"id": session})
    return io.BytesIO(b"".join(line + b"\n" for (line,) in rows))


def parse_line(line: bytes) -> list[Record] | None:
    try:
        row = decode_with_halves(_decode, line)
        return _records(row)
    except (msgspec.ValidationError, RecursionError, UnreadablePayload):
        return None


def subagent(transcript_path: str) -> Subagent:
    return Subagent()


def _records(row: _Line) -> list[Record]:
    part, state = row.part, row.part.state
    if state is None:
        is_prompt = bool(row.is_main) and not part.synthetic
        return [Message(row.at, part.text, is_prompt) if row.role == "user" else Message(row.at)]
    tool, given = in_vocabulary(part.tool, state.input, ())
    call = ToolCall(row.at, recorded_call("opencode", part.call_id, tool, given, row.cwd))
    if state.status not in ("completed", "error"):
        return [call]
    ran = state.status == "completed"
    offered = ran or "ledger-gate" in state.error  # bad arguments fail before any hook
    return [call, ToolResult(row.at, part.call_id, row.size, not ran, offered, ran, False)]


def _rows(database: Path, sql: str, parameters: dict[str, Any]) -> list[Any]:
    try:
        with contextlib.closing(
            sqlite3.connect(f"{database.as_uri()}?mode=ro", 1, uri=True)
        ) as opened:
            return opened.execute(sql, parameters).fetchall()
    except sqlite3.Error as error:
        raise OSError(f"{database}: {error}") from None
