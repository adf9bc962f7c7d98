"""What sessions did, read from transcripts of JSON lines into records that name no client."""

import codecs
import contextlib
import mmap
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple, Protocol

from msgspec import Struct

from ledger_gate.base.paths import folders
from ledger_gate.clients import registry
from ledger_gate.core.events import Event

LONGEST_LINE = 16 * 1024 * 1024
_FIRST_STEP_BACK = 256 * 1024


class Transcript(NamedTuple):
    client: str
    session_id: str  # a subagent's is its parent's
    path: str
    size: int
    inode: int
    modified: float
    cwd: str = ""  # where the session works, if its lines do not say


class Message(Struct):
    at: float
    to_agent: str | None = None  # its text, unless the agent wrote it
    is_prompt: bool = False  # typed by a person


class ToolCall(Struct):
    at: float
    event: Event  # as a hook would have been told of it


class ToolResult(Struct):
    at: float
    id: str
    characters: int
    failed: bool
    offered_to_hooks: bool
    ran: bool
    declined: bool  # the person answered No
    permitted: bool = False  # the client let it start, though it may have failed


Record = Message | ToolCall | ToolResult


class Subagent(NamedTuple):
    """What the client noted when it started one."""

    tool_use_id: str | None = None
    worktree: str | None = None


class TranscriptFormat(Protocol):
    """Where one client keeps its transcripts, and how their lines look."""

    def written_since(self, since: float) -> Iterator[Transcript]: ...

    def parse_line(self, line: bytes) -> list[Record] | None:
        """None for a line of an unknown kind. Raises ValueError if it is no JSON."""

    def subagent(self, transcript_path: str) -> Subagent: ...


class Skipped(Struct):
    """Lines that could not be used."""

    torn: int = 0
    huge: int = 0
    unknown: int = 0

    def add(self, other: "Skipped") -> None:
        self.torn += other.torn
        self.huge += other.huge
        self.unknown += other.unknown


class Reader:
    """Reads on from `offset`, which only ever moves past whole lines."""

    def __init__(self, client: str, stream: BinaryIO, offset: int = 0) -> None:
        self._client, self._stream = client, stream
        self._format = registry.get(client).transcripts()
        self.offset = offset
        self.skipped = Skipped()
        self.ends_mid_line = False

    def skip_to(self, moment: float) -> None:
        """Move close to the first record after `moment`, without reading what comes before."""
        size, step = self._stream.seek(0, os.SEEK_END), _FIRST_STEP_BACK
        while size - step > self.offset:
            self._stream.seek(size - step)
            self._pass_line()
            probe = Reader(self._client, self._stream, start := self._stream.tell())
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
        if line.isspace() or self._format is None:
            return []
        try:
            found = self._format.parse_line(line.removeprefix(codecs.BOM_UTF8))
        except (ValueError, OverflowError):
            return None
        self.skipped.unknown += found is None
        return found or []


def written_since(since: float) -> Iterator[Transcript]:
    """The wired clients' transcripts that were written to after `since`."""
    from ledger_gate.clients.receipt import wired_clients

    for client in map(registry.get, wired_clients(folders().user)):
        if known := client.transcripts():
            yield from known.written_since(since)


def read(client: str, path: str, since: float = 0) -> Iterator[Record]:
    """The records from about `since` on. A transcript that is gone has none."""
    with contextlib.suppress(OSError), registry.get(client).open_transcript(path) as stream:
        reader = Reader(client, stream)
        if since:
            reader.skip_to(since)
        yield from reader.records()


def subagent(event: Event) -> Subagent:
    if event.tool_use_id:  # the stop itself says which call started it
        return Subagent(event.tool_use_id)
    known = registry.get(event.client).transcripts()
    return known.subagent(event.agent_transcript_path) if known else Subagent()


def subagent_task(event: Event) -> str:
    if event.prompt:
        return event.prompt
    for record in read(event.client, event.agent_transcript_path):
        if isinstance(record, Message) and record.to_agent is not None:
            return record.to_agent
    return ""


def subagent_was_declined(event: Event) -> bool:
    """Whether the person answered No to one of its calls."""
    records = read(event.client, event.agent_transcript_path)
    return any(isinstance(each, ToolResult) and each.declined for each in records)


def result_of_call(event: Event, call_id: str) -> ToolResult | None:
    """How a recent call of the event's agent ended, once the client has written that down."""
    if known := registry.get(event.client).transcripts():
        path = event.agent_transcript_path or event.transcript_path
        for line in latest_lines_with(path, call_id.encode()):
            with contextlib.suppress(ValueError, OverflowError):
                for record in known.parse_line(line) or ():
                    if isinstance(record, ToolResult) and record.id == call_id:
                        return record
    return None


def described(client: str, session_id: str, path: str) -> Transcript | None:
    with contextlib.suppress(OSError, UnicodeEncodeError):
        path.encode()  # it is stored and printed later, so it must be UTF-8
        if stat.S_ISREG((file := os.stat(path)).st_mode):
            return Transcript(client, session_id, path, file.st_size, file.st_ino, file.st_mtime)
    return None


def first_line(path: str) -> bytes:
    with contextlib.suppress(OSError), open(path, "rb") as stream:
        return stream.readline(LONGEST_LINE)
    return b""


def latest_lines_with(path: str, text: bytes) -> Iterator[bytes]:
    """The lines near the end of a transcript that hold this text, newest first."""
    if not os.path.isfile(path):
        return
    with (
        contextlib.suppress(OSError, ValueError),  # an empty file cannot be mapped
        open(path, "rb") as stream,
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        end = len(content)
        floor = max(end - LONGEST_LINE, 0)
        while (found := content.rfind(text, floor, end)) >= 0:
            start, stop = content.rfind(b"\n", 0, found) + 1, content.find(b"\n", found)
            yield content[start : stop if stop >= 0 else None]
            end = start
