"""Where Claude Code keeps its transcripts, and how their lines look."""

import contextlib
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ledger_gate.clients.claude import wire
from ledger_gate.clients.claude.settings import config_folder
from ledger_gate.clients.payloads import decode_with_halves, response_text
from ledger_gate.clients.transcripts import (
    Message,
    Record,
    Subagent,
    ToolCall,
    ToolResult,
    Transcript,
    described,
)

# A subagent may work on in the background while its parent writes nothing.
_LONGEST_SUBAGENT_SECONDS = 86_400
_SPEAKERS = ("user", "assistant")
_BOOKKEEPING = (
    *("agent-", "ai-title", "api-request", "artifact-", "atis-latch", "attachment", "bridge-"),
    *("call-started", "cost-state", "custom-title", "declined-call", "file-history", "fork-"),
    *("last-prompt", "memory-mode", "mode", "observer-ref", "permission-mode", "progress"),
    *("queue-operation", "relocated", "summary", "system", "tools-used", "worktree-state"),
)
# The client's own notes, which it files as the user's.
_NOT_PROMPTS = ("<command-", "<local-command-", "<bash-", "<system-reminder", "[Request interrupt")
# The client has many errors for a call that it gave up before it asked any hook: invalid, skipped,
# cancelled, deferred. So a failed call counts only if its text shows how far it got.
_RAN_AND_FAILED = "Exit code "
_STOPPED_BY_HOOK = ("PreToolUse:", "ledger-gate (")


class _Block(Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class _Said(Struct):
    content: str | list[_Block] = ""


class _Permission(Struct):
    decision: str = ""


class _Row(Struct, rename="camel"):
    type: str
    timestamp: datetime | None = None
    message: _Said | str | None = None
    cwd: str = ""
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    prompt_source: str = ""
    tool_denial_kind: str | None = None
    permission_decision: _Permission | str | None = None


_decode = msgspec.json.Decoder(_Row).decode


def written_since(since: float) -> Iterator[Transcript]:
    """The transcripts that were written to after `since`. The others cost one stat each."""
    for project in _entries(f"{config_folder()}/projects"):
        listed = _entries(project.path)
        sessions = [_described(entry, entry.name.removesuffix(".jsonl")) for entry in listed]
        found = list(filter(None, sessions))
        oldest_awake = since - _LONGEST_SUBAGENT_SECONDS
        asleep = {each.session_id for each in found if each.modified < oldest_awake}
        for entry in listed:
            if entry.name not in asleep and not entry.name.endswith(".jsonl"):
                found += _of_subagents(f"{entry.path}/subagents", entry.name)
        yield from (each for each in found if each.modified >= since)


def parse_line(line: bytes) -> list[Record] | None:
    try:
        row = decode_with_halves(_decode, line)
    except (msgspec.ValidationError, RecursionError):
        return None
    if row.type not in _SPEAKERS or not row.timestamp or not isinstance(row.message, _Said):
        return [] if row.type.startswith(_BOOKKEEPING) else None
    at = row.timestamp.replace(tzinfo=row.timestamp.tzinfo or UTC).timestamp()
    content = row.message.content
    blocks = [_Block("text", content)] if isinstance(content, str) else content
    found: list[Record] = []
    for block in blocks:
        if block.type == "tool_use":
            call = wire.recorded_call("claude", block.id, block.name, block.input, row.cwd)
            found.append(ToolCall(at, call))
        elif block.type == "tool_result":
            found.append(_result(at, block, row))
    if found or row.type != "user":
        return found or [Message(at)]
    text = "\n".join(block.text for block in blocks if block.text)
    return [Message(at, text, _is_prompt(row, text[:256].lstrip()))]


def subagent(transcript_path: str) -> Subagent:
    with contextlib.suppress(OSError, ValueError, AttributeError):
        noted = msgspec.json.decode(Path(transcript_path).with_suffix(".meta.json").read_bytes())
        return Subagent(noted.get("toolUseId"), noted.get("worktreePath"))
    return Subagent()


def _result(at: float, block: _Block, row: _Row) -> ToolResult:
    text, failed = response_text(block.content), bool(block.is_error)
    ran = not failed or text.startswith(_RAN_AND_FAILED)
    offered = ran or text.startswith(_STOPPED_BY_HOOK)
    declined = row.tool_denial_kind == "user-rejected"
    permitted = row.permission_decision == _Permission("accept")
    return ToolResult(at, block.tool_use_id, len(text), failed, offered, ran, declined, permitted)


def _is_prompt(row: _Row, text: str) -> bool:
    if row.is_sidechain or row.is_meta or row.is_compact_summary:
        return False
    return (
        row.prompt_source != "system" and wire.is_typed(text) and not text.startswith(_NOT_PROMPTS)
    )


def _of_subagents(folder: str, session_id: str) -> Iterator[Transcript]:
    for entry in _entries(folder):
        if found := _described(entry, session_id):
            yield found
        elif entry.is_dir(follow_symlinks=False):
            yield from _of_subagents(entry.path, session_id)


def _described(entry: os.DirEntry[str], session_id: str) -> Transcript | None:
    return described("claude", session_id, entry.path) if entry.name.endswith(".jsonl") else None


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []
