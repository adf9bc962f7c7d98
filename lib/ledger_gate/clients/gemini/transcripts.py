"""Gemini CLI's session files as records that name no client."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from ledger_gate.base.files import section
from ledger_gate.clients import mcp_names
from ledger_gate.clients.claude import wire
from ledger_gate.clients.gemini import chats, tools
from ledger_gate.clients.gemini.settings import config_folder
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
)

_NOT_PROMPTS = ("<session_context>", "/", chats.SENT_BACK)
_STOPPED_BY_HOOK = "Tool execution blocked"


def written_since(since: float) -> Iterator[Transcript]:
    for folder in config_folder().glob("tmp/*/chats"):
        for path in folder.rglob("*.jsonl"):
            if (found := described("gemini", "", str(path))) and found.modified >= since:
                yield found._replace(session_id=_session_of(path, folder), cwd=_project_of(folder))


def parse_line(line: bytes) -> list[Record] | None:
    try:
        row = chats.decode(line)
    except (msgspec.ValidationError, RecursionError):
        return None
    # A message's later copies repeat its calls, with their results.
    if row.type == "gemini" and all(call.status == "scheduled" for call in row.tool_calls):
        return [_call(row.at, call) for call in row.tool_calls] or [Message(row.at)]
    if row.type != "user":
        return []
    parts = row.content if isinstance(row.content, list) else []
    answers = (section(part, "functionResponse") for part in parts if isinstance(part, dict))
    results: list[Record] = [_result(row.at, answer) for answer in answers if answer]
    text = response_text(row.content)
    return results or [Message(row.at, text, is_prompt=not text.startswith(_NOT_PROMPTS))]


def subagent(transcript_path: str) -> Subagent:
    return Subagent()


def _session_of(path: Path, folder: Path) -> str:
    with contextlib.suppress(ValueError):
        if path.parent == folder:
            return chats.decode(first_line(str(path))).session_id
    return path.parent.name  # a subagent's file is in a folder that is named after its parent


def _project_of(folder: Path) -> str:
    with contextlib.suppress(OSError, ValueError):
        return (folder.parent / ".project_root").read_text().strip()
    return ""


def _call(at: float, call: chats.Call) -> ToolCall:
    tool, given = tools.in_vocabulary(call.name, call.args)
    if tool.startswith("mcp_"):
        server = tool.split("_")[1]  # the client's own rule for telling the server from the tool
        tool = mcp_names.in_vocabulary(tool, [server], "mcp_{}_".format) or tool
    return ToolCall(at, wire.recorded_call("gemini", call.id, tool, given, ""))


def _result(at: float, answer: dict[str, Any]) -> ToolResult:
    response = section(answer, "response")
    error, output = str(response.get("error", "")), str(response.get("output", ""))
    # Any other error may have come before the hooks: bad arguments, a policy, a cancellation.
    offered = not error or error.startswith(_STOPPED_BY_HOOK)
    size = len(error + output)
    return ToolResult(at, str(answer.get("id")), size, bool(error), offered, not error, False)
