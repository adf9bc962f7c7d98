"""The client's transcripts. No other module knows where they are or how their lines look."""

import codecs
import contextlib
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, BinaryIO, NamedTuple

import msgspec
from msgspec import Struct

from ledger_gate.base.paths import folders
from ledger_gate.clients.claude.wire import is_typed
from ledger_gate.clients.payloads import decode_with_halves, response_text

LONGEST_LINE = 16 * 1024 * 1024
_FIRST_STEP_BACK = 256 * 1024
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


class Transcript(NamedTuple):
    session_id: str  # a subagent's is its parent's
    path: str
    size: int
    inode: int
    modified: float


class Message(Struct):
    at: float
    is_prompt: bool  # typed by a person


class ToolCall(Struct):
    at: float
    id: str
    tool: str
    input: dict[str, Any]
    cwd: str


class ToolResult(Struct):
    at: float
    id: str
    characters: int
    failed: bool
    offered_to_hooks: bool
    ran: bool


Record = Message | ToolCall | ToolResult


class Skipped(Struct):
    """Lines that could not be used."""

    torn: int = 0
    huge: int = 0
    unknown: int = 0

    def add(self, other: "Skipped") -> None:
        self.torn += other.torn
        self.huge += other.huge
        self.unknown += other.unknown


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


class _Row(Struct, rename="camel"):
    type: str
    timestamp: datetime | None = None
    message: _Said | str | None = None
    cwd: str = ""
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    prompt_source: str = ""


_decode = msgspec.json.Decoder(_Row).decode


def written_since(since: float) -> Iterator[Transcript]:
    """The transcripts that were written to after `since`. The others cost one stat each."""
    for project in _entries(f"{folders().client.config}/projects"):
        listed = _entries(project.path)
        asleep = set()
        for entry in listed:
            if entry.name.endswith(".jsonl") and (modified := _modified(entry)):
                if modified >= since:
                    yield from _described(entry, entry.name.removesuffix(".jsonl"), since)
                elif modified < since - _LONGEST_SUBAGENT_SECONDS:
                    asleep.add(entry.name.removesuffix(".jsonl"))
        for entry in listed:
            if entry.name not in asleep and not entry.name.endswith(".jsonl"):
                yield from _of_subagents(f"{entry.path}/subagents", entry.name, since)


class Reader:
    """Reads on from `offset`, which only ever moves past whole lines."""

    def __init__(self, stream: BinaryIO, offset: int = 0) -> None:
        self._stream = stream
        self.offset = offset
        self.skipped = Skipped()
        self.ends_mid_line = False

    def skip_to(self, moment: float) -> None:
        """Move close to the first record after `moment`, without reading what comes before."""
        size, step = self._stream.seek(0, os.SEEK_END), _FIRST_STEP_BACK
        while size - step > self.offset:
            self._stream.seek(size - step)
            self._pass_line()
            probe = Reader(self._stream, start := self._stream.tell())
            first = next(probe.records(), None)
            if first and first.at < moment:
                self.offset = start
                return
            step *= 2

    def records(self) -> Iterator[Record]:
        self._stream.seek(self.offset)
        while line := self._stream.readline(LONGEST_LINE):
            found: list[Record] | None = []
            ended = line.endswith(b"\n")
            if ended or len(line) < LONGEST_LINE:
                found = self._read(line)
            elif self._pass_line():
                self.skipped.huge += 1
            else:
                found = None
            if found is None and not ended:  # the client may be writing it right now
                self.ends_mid_line = True
                return
            self.skipped.torn += found is None
            self.offset = self._stream.tell()
            yield from found or ()

    def _pass_line(self) -> bool:
        while piece := self._stream.readline(1024 * 1024):
            if piece.endswith(b"\n"):
                return True
        return False

    def _read(self, line: bytes) -> list[Record] | None:
        """The line's records, or None if it is no JSON."""
        if line.isspace():
            return []
        try:
            row = decode_with_halves(_decode, line.removeprefix(codecs.BOM_UTF8))
            if row.type in _SPEAKERS and row.timestamp and isinstance(row.message, _Said):
                at = row.timestamp.replace(tzinfo=row.timestamp.tzinfo or UTC).timestamp()
                return _records(row, at, row.message.content)
        except (msgspec.ValidationError, RecursionError):
            row = _Row("")
        except ValueError:
            return None
        self.skipped.unknown += not row.type.startswith(_BOOKKEEPING)
        return []


def _records(row: _Row, at: float, content: str | list[_Block]) -> list[Record]:
    blocks = [_Block("text", content)] if isinstance(content, str) else content
    found: list[Record] = []
    for block in blocks:
        if block.type == "tool_use":
            found.append(ToolCall(at, block.id, block.name, block.input, row.cwd))
        elif block.type == "tool_result":
            found.append(_result(at, block))
    return found or [Message(at, _is_prompt(row, blocks))]


def _result(at: float, block: _Block) -> ToolResult:
    text, failed = response_text(block.content), bool(block.is_error)
    ran = not failed or text.startswith(_RAN_AND_FAILED)
    offered = ran or text.startswith(_STOPPED_BY_HOOK)
    return ToolResult(at, block.tool_use_id, len(text), failed, offered, ran)


def _is_prompt(row: _Row, blocks: list[_Block]) -> bool:
    if row.type != "user" or row.is_sidechain or row.is_meta or row.is_compact_summary:
        return False
    text = next((block.text for block in blocks if block.text), "")[:256].lstrip()
    return row.prompt_source != "system" and is_typed(text) and not text.startswith(_NOT_PROMPTS)


def _of_subagents(folder: str, session_id: str, since: float) -> Iterator[Transcript]:
    for entry in _entries(folder):
        if entry.name.endswith(".jsonl"):
            yield from _described(entry, session_id, since)
        elif entry.is_dir(follow_symlinks=False):
            yield from _of_subagents(entry.path, session_id, since)


def _described(entry: os.DirEntry[str], session_id: str, since: float) -> Iterator[Transcript]:
    if (modified := _modified(entry)) and modified >= since and entry.is_file():
        found = entry.stat()
        # Stored and printed later, so a name that is not UTF-8 must not get through.
        with contextlib.suppress(UnicodeEncodeError):
            entry.path.encode()
            yield Transcript(session_id, entry.path, found.st_size, found.st_ino, modified)


def _modified(entry: os.DirEntry[str]) -> float | None:
    try:
        return entry.stat().st_mtime
    except OSError:
        return None


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []
