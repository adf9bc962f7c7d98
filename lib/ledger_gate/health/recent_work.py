"""What sessions did lately, read bit by bit from their transcripts with no hook involved."""

import contextlib
from collections.abc import Callable

import msgspec
from msgspec import Struct, field

from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import folders
from ledger_gate.clients import registry, transcripts
from ledger_gate.clients.transcripts import Message, Record, Skipped, ToolCall, Transcript
from ledger_gate.config.gate import GateSettings
from ledger_gate.consult.calls import is_gated

_FILE_NAME = "recent-work-1.json"
# A dead gate shows in a transcript's last calls, so the cost of a look does not grow with it.
_CALLS_KEPT = 50
_LONG_READ = 2 * 1024 * 1024
_LONGEST_NAME = 1024


class GatedCall(Struct, array_like=True):
    at: float
    id: str
    tool: str
    answered: bool = False  # until then it may still be waiting its turn at the hook


class Work(Struct, array_like=True):
    """One transcript, as far as it has been read. It holds no text of the conversation."""

    session_id: str
    inode: int
    size: int = 0
    offset: int = 0
    cwd: str = ""
    prompts: dict[int, int] = {}  # by minute
    calls: dict[int, int] = {}
    latest: list[GatedCall] = []
    skipped: Skipped = field(default_factory=Skipped)
    ends_mid_line: bool = False


class _Saved(Struct):
    installed_at: float
    by_path: dict[str, Work]


def count_since(by_minute: dict[int, int], since: float) -> int:
    first = since // 60
    return sum(count for minute, count in by_minute.items() if minute >= first)


def read(
    since: float,
    installed_at: float,
    settings: GateSettings,
    before_long_read: Callable[[], None],
) -> list[Work]:
    """Bring the record of each transcript that was written to after `since` up to date."""
    known = _load(installed_at)
    current: dict[str, Work] = {}
    grown: list[Transcript] = []
    for transcript in transcripts.written_since(since):
        held = known.get(transcript.path)
        if held is None or held.inode != transcript.inode or held.size > transcript.size:
            held = Work(transcript.session_id, transcript.inode, cwd=transcript.cwd)
        current[transcript.path] = held
        if held.size != transcript.size:
            grown.append(transcript)
    if sum(each.size - current[each.path].offset for each in grown) > _LONG_READ:
        before_long_read()
    for transcript in grown:
        with contextlib.suppress(OSError):  # the client has just cleaned it away
            _read_on(transcript, current[transcript.path], since, settings)
    if grown or current.keys() != known.keys():
        with contextlib.suppress(OSError):  # without the cache a look is slower, and as right
            saved = msgspec.json.encode(_Saved(installed_at, current))
            write_atomically(folders().cache / _FILE_NAME, saved)
    return list(current.values())


def _load(installed_at: float) -> dict[str, Work]:
    try:
        saved = msgspec.json.decode((folders().cache / _FILE_NAME).read_bytes(), type=_Saved)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError):
        return {}
    return saved.by_path if saved.installed_at == installed_at else {}


def _read_on(transcript: Transcript, work: Work, since: float, settings: GateSettings) -> None:
    with registry.get(transcript.client).open_transcript(transcript.path) as stream:
        reader = transcripts.Reader(transcript.client, stream, work.offset)
        reader.skip_to(since)
        for record in reader.records():
            if record.at >= since:
                _note(work, record, settings)
    work.size, work.offset = transcript.size, reader.offset
    work.skipped.add(reader.skipped)
    work.ends_mid_line = reader.ends_mid_line
    for by_minute in (work.prompts, work.calls):
        for minute in [minute for minute in by_minute if minute < since // 60]:
            del by_minute[minute]


def _note(work: Work, record: Record, settings: GateSettings) -> None:
    if isinstance(record, Message):
        if record.is_prompt:
            _count(work.prompts, record.at, 1)
    elif isinstance(record, ToolCall):
        if is_gated(record.event.tool, settings):
            _count(work.calls, record.at, 1)
            names = record.event.cwd or work.cwd, record.event.tool_use_id, record.event.tool
            work.cwd, use_id, tool = (name[:_LONGEST_NAME] for name in names)
            work.latest.append(GatedCall(record.at, use_id, tool))
            del work.latest[:-_CALLS_KEPT]
    elif call := next((each for each in reversed(work.latest) if each.id == record.id), None):
        call.answered = True
        if not record.offered_to_hooks:
            work.latest.remove(call)
            _count(work.calls, call.at, -1)


def _count(by_minute: dict[int, int], at: float, change: int) -> None:
    minute = int(at // 60)
    by_minute[minute] = by_minute.get(minute, 0) + change
