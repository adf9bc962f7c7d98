"""Where Copilot CLI keeps its transcripts, and how their lines look."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct, field

from ledger_gate.clients.claude import wire
from ledger_gate.clients.copilot import tools
from ledger_gate.clients.copilot.settings import config_folder
from ledger_gate.clients.payloads import UnreadablePayload, response_text
from ledger_gate.clients.transcripts import (
    Message,
    Record,
    Subagent,
    ToolCall,
    ToolResult,
    Transcript,
    described,
    first_line,
    latest_lines_with,
)

_LONGEST_WAIT = 2.0  # seconds; the preflight takes the daemon for hung at four


class _Data(Struct, rename="camel"):
    content: Any = None
    context: Any = None
    source: Any = None
    tool_call_id: str = ""
    tool_name: str = ""
    arguments: Any = None
    parent_tool_call_id: str | None = None  # set on a subagent's lines
    success: bool = True
    result: Any = None
    error: Any = None


class _Row(Struct):
    type: str
    timestamp: datetime
    data: _Data = field(default_factory=_Data)


_decode = msgspec.json.Decoder(_Row).decode


def written_since(since: float) -> Iterator[Transcript]:
    for path in config_folder().glob("session-state/*/events.jsonl"):
        if (found := described("copilot", path.parent.name, str(path))) and found.modified >= since:
            yield found._replace(cwd=folder_of(found.session_id) or "")


def parse_line(line: bytes) -> list[Record] | None:
    try:
        row = _decode(line)
    except (msgspec.ValidationError, RecursionError):
        return None
    at, data = row.timestamp.timestamp(), row.data
    match row.type:
        case "user.message":
            return [Message(at, response_text(data.content), is_prompt=not data.source)]
        case "assistant.message":
            return [Message(at)]
        case "tool.execution_start":
            return _call(at, data)
        case "tool.execution_complete":
            code = data.error.get("code") if isinstance(data.error, dict) else None
            size, ran = len(response_text(data.result)), data.success
            # It may give up an invalid call before it asks any hook.
            offered, declined = ran or code == "denied", code == "rejected"
            return [ToolResult(at, data.tool_call_id, size, not ran, offered, ran, declined)]
    return []


def subagent(transcript_path: str) -> Subagent:
    return Subagent()


def closing_message(path: str, stopped_at: float) -> str:
    """The stop hook is not given it, and the transcript is written a moment after the stop."""
    deadline = time.monotonic() + _LONGEST_WAIT
    while path and not _has_reached(path, stopped_at) and time.monotonic() < deadline:
        time.sleep(0.02)
    for row in _latest_rows_with(path, b'"assistant.message"'):
        if row.type == "assistant.message" and not row.data.parent_tool_call_id:
            return response_text(row.data.content)
    return ""


def folder_of(session_id: str) -> str | None:
    """Where that session began."""
    with suppress(ValueError, TypeError, KeyError):
        head = first_line(f"{config_folder()}/session-state/{session_id}/events.jsonl")
        return str(_decode(head).data.context["cwd"])
    return None


def _has_reached(path: str, moment: float) -> bool:
    last = next(_latest_rows_with(path, b'"timestamp"'), None)
    return last is not None and last.timestamp.timestamp() >= moment


def _latest_rows_with(path: str, text: bytes) -> Iterator[_Row]:
    for line in latest_lines_with(path, text):
        with suppress(ValueError):
            yield _decode(line)


def _call(at: float, data: _Data) -> list[Record]:
    given = data.arguments if isinstance(data.arguments, dict | str) else {}
    with suppress(UnreadablePayload):  # the model wrote it wrongly
        tool, fields = tools.in_vocabulary(data.tool_name, given, "/")
        return [ToolCall(at, wire.recorded_call("copilot", data.tool_call_id, tool, fields, ""))]
    return []
