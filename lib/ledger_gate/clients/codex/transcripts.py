"""Where Codex keeps its transcripts, and how their lines look.

Calls are read from the items that it completed, which are the same whether the model called a
tool itself or from a script.
"""

import glob
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import unquote

import msgspec
from msgspec import Struct, field

from ledger_gate.clients.claude.wire import recorded_call
from ledger_gate.clients.codex.settings import config_folder
from ledger_gate.clients.payloads import response_text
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
from ledger_gate.config.tool_names import mcp_tool
from ledger_gate.core.events import Event

_FILES = "sessions/*/*/*/rollout-*"


class _Item(Struct):
    type: str = ""
    id: str = ""
    status: str = ""
    content: Any = None
    command: list[str] = []
    cwd: str = ""
    source: str = ""
    exit_code: int | None = None
    aggregated_output: str | None = None
    changes: dict[str, msgspec.Raw] = {}
    server: str = ""
    tool: str = ""
    arguments: Any = None
    result: Any = None


class _Payload(Struct):
    type: str = ""
    item: _Item = field(default_factory=_Item)
    started_at_ms: int | None = None
    session_id: str | None = None  # in a subagent's transcript too, it is the parent's
    id: str | None = None
    cwd: str | None = None


class _Row(Struct):
    timestamp: datetime
    payload: _Payload = field(default_factory=_Payload)


_decode = msgspec.json.Decoder(_Row).decode


def written_since(since: float) -> Iterator[Transcript]:
    for path in config_folder().glob(f"{_FILES}.jsonl"):
        found = described("codex", "", str(path))
        if found and found.modified >= since and (head := _head(found.path)):
            yield found._replace(session_id=head.session_id or head.id or "", cwd=head.cwd or "")


def parse_line(line: bytes) -> list[Record] | None:
    try:
        row = _decode(line)
    except (msgspec.ValidationError, RecursionError):
        return None
    if row.payload.type != "item_completed":
        return []
    item, ended = row.payload.item, row.timestamp.timestamp()
    if item.type == "UserMessage":
        return [Message(ended, response_text(item.content), is_prompt=True)]
    if (event := _event(item)) is None:
        return [Message(ended)] if item.type == "AgentMessage" else []
    began = row.payload.started_at_ms / 1000 if row.payload.started_at_ms else ended
    size = len(item.aggregated_output or response_text(item.result))
    failed, declined = item.status != "completed", item.status == "declined"
    result = ToolResult(ended, item.id, size, failed, True, not declined, declined)
    return [ToolCall(began, event), result]


def subagent(transcript_path: str) -> Subagent:
    return Subagent()


def exit_code(path: str, call_id: str) -> int | None:
    """Hooks are not told how a command ended, but by then the transcript has it."""
    items = (row.payload.item for row in _latest_rows_with(path, call_id))
    return next((item.exit_code for item in items if item.id == call_id), None)


def last_round_ended(path: str) -> float:
    """When all calls of the model's last message had been answered. Tokens are counted then."""
    rows = _latest_rows_with(path, "token_count")
    return next((row.timestamp.timestamp() for row in rows if row.payload.type == "token_count"), 0)


def folder_of(thread: str) -> str | None:
    """Where that thread's session began."""
    for path in config_folder().glob(f"{_FILES}-{glob.escape(thread)}.jsonl"):
        if head := _head(str(path)):
            return head.cwd
    return None


def _head(path: str) -> _Payload | None:
    with suppress(ValueError):
        return _decode(first_line(path)).payload
    return None


def _latest_rows_with(path: str, value: str) -> Iterator[_Row]:
    for line in latest_lines_with(path, msgspec.json.encode(value)):
        with suppress(ValueError):
            yield _decode(line)


def _event(item: _Item) -> Event | None:
    fields: dict[str, Any]
    if item.type == "CommandExecution" and item.command and item.source != "user_shell":
        tool, fields = "Bash", {"command": item.command[-1]}
    elif item.type == "FileChange":
        tool, fields = "Edit", {"file_path": list(item.changes)}
    elif item.type == "McpToolCall":
        tool = mcp_tool(item.server, item.tool)
        fields = item.arguments if isinstance(item.arguments, dict) else {}
    else:
        return None
    return recorded_call("codex", item.id, tool, fields, unquote(item.cwd.removeprefix("file://")))
