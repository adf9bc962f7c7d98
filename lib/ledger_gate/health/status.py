"""Whether the gate is alive: the work in transcripts, held against the verdicts in the journal.

A dead gate says nothing, and so does a quiet day. Only work without verdicts tells them apart.
"""

import contextlib
import os
import time
from collections import defaultdict
from collections.abc import Callable
from enum import StrEnum

from msgspec import Struct, field

from ledger_gate.base import faults
from ledger_gate.base.paths import CODE_ROOT, PINS_FILE, folders
from ledger_gate.base.wording import counted
from ledger_gate.clients.transcripts import Skipped
from ledger_gate.config.settings import config
from ledger_gate.core.events import Kind
from ledger_gate.health import recent_work, silence
from ledger_gate.health.recent_work import GatedCall, Work
from ledger_gate.store.database import Database, Row
from ledger_gate.store.preflight_log import whole_journal

WINDOW_MINUTES = 60
THRESHOLD = 3
# The client may stamp a call a little after its hook has answered.
_SKEW_SECONDS = 60


class Status(StrEnum):
    """Most urgent first."""

    DEGRADED = "degraded"
    SILENT = "SILENT"
    HEALTHY = "healthy"
    UNKNOWN = "unknown"


class Counts(Struct):
    """What the window held. Nothing here names a person, a place or a piece of work."""

    sessions: int = 0
    prompts: int = 0
    gated_calls: int = 0
    verdicts: int = 0
    denials: int = 0
    off: int = 0
    bypassed: int = 0
    missed_calls: int = 0
    silent_sessions: int = 0
    faults: int = 0


class PublicHealth(Struct):
    status: Status
    window_minutes: int
    counts: Counts


class SessionHealth(Struct):
    session_id: str
    cwd: str = ""
    prompts: int = 0
    gated_calls: int = 0
    verdicts: int = 0
    off: int = 0
    bypassed: int = 0
    missed_calls: int = 0
    heard: bool = False  # whether any hook of this session reached the journal


class Cause(Struct):
    name: str
    cause: str
    since: float


class Health(PublicHealth):
    summary: str
    faults: list[Cause]
    sessions: list[SessionHealth]  # those with missed calls first
    skipped_lines: Skipped = field(default_factory=Skipped)
    # Set if that was inside the window: transcripts count from then, verdicts for all of it.
    installed_at: float | None = None

    def public(self) -> PublicHealth:
        """The part that may be shown without a token."""
        return PublicHealth(self.status, self.window_minutes, self.counts)


def health(reload_documents: Callable[[], None]) -> Health:
    """This machine's health. An edit to a policy file may have caused or mended a fault."""
    reload_documents()
    return look(whole_journal())


def look(
    database: Database, before_long_read: Callable[[], None] = lambda: None, not_before: float = 0
) -> Health:
    """`not_before` shortens the window, for a team that may learn nothing of earlier work."""
    window_start, installed_at = time.time() - WINDOW_MINUTES * 60, _installed_at(database)
    since = max(window_start, installed_at)
    # Transcripts first: the verdict on any call that they show is then in the journal already.
    work = recent_work.read(since, installed_at, config().gate, before_long_read)
    verdicts = _verdicts_since(database, max(window_start, not_before))
    since = max(since, not_before)
    sessions = _sessions(work, verdicts, since)
    for session_id, missed in _missed_calls(database, work, verdicts, sessions, since).items():
        sessions[session_id].missed_calls = missed
    listed = sorted(
        (each for each in sessions.values() if each.prompts or each.gated_calls or each.verdicts),
        key=lambda each: (-each.missed_calls, each.session_id),
    )
    causes = [Cause(*fault) for fault in faults.active()]
    counts = _counts(listed, verdicts, len(causes))
    status = _status_of(counts)
    if counts.silent_sessions or not_before <= window_start:
        silence.note(bool(counts.silent_sessions))
    summary = causes[0].cause if causes else _summary(status, counts)
    cut = installed_at if installed_at > window_start else None
    return Health(status, WINDOW_MINUTES, counts, summary, causes, listed, _skipped(work), cut)


def _status_of(counts: Counts) -> Status:
    if counts.faults:
        return Status.DEGRADED
    if counts.silent_sessions:
        return Status.SILENT
    return Status.HEALTHY if counts.verdicts else Status.UNKNOWN


def _installed_at(database: Database) -> float:
    """The installer renews its link at each install, upgrade and repair."""
    for mark in (folders().user.active_link, CODE_ROOT / PINS_FILE):
        with contextlib.suppress(OSError):
            return os.lstat(mark).st_mtime
    first_use = database.rows("SELECT min(at) AS earliest FROM decisions")[0]["earliest"]
    return float(first_use or time.time())


def _verdicts_since(database: Database, since: float) -> list[Row]:
    """A call over HTTP meets only the guard, so it is no sign that the gate ran."""
    return database.rows(
        "SELECT session_id, event, tool, verdict, gate, count(*) AS calls, max(at) AS newest, "
        "sum(CASE WHEN tool_use_id = '' THEN 1 ELSE 0 END) AS unnamed, max(cwd) AS cwd "
        "FROM decisions WHERE at >= :since AND event IN (:call, :prompt) "
        "AND via <> 'http' GROUP BY session_id, event, tool, verdict, gate",
        {"since": since, "call": Kind.BEFORE_TOOL.value, "prompt": Kind.PROMPT.value},
    )


def _sessions(work: list[Work], verdicts: list[Row], since: float) -> dict[str, SessionHealth]:
    sessions: dict[str, SessionHealth] = {}
    for each in work:
        session = sessions.setdefault(each.session_id, SessionHealth(each.session_id))
        session.cwd = session.cwd or each.cwd
        session.prompts += recent_work.count_since(each.prompts, since)
        session.gated_calls += recent_work.count_since(each.calls, since)
    for row in verdicts:
        session = sessions.setdefault(row["session_id"], SessionHealth(row["session_id"]))
        session.cwd, session.heard = session.cwd or row["cwd"], True
        if row["event"] == Kind.BEFORE_TOOL:
            session.verdicts += row["calls"]
            session.off += row["calls"] if row["gate"] == "off" else 0
            session.bypassed += row["calls"] if row["gate"] == "bypass" else 0
    return sessions


def _missed_calls(
    database: Database,
    work: list[Work],
    verdicts: list[Row],
    sessions: dict[str, SessionHealth],
    since: float,
) -> dict[str, int]:
    """For each session, the calls that got no verdict, on a tool that has had none since."""
    newest: dict[tuple[str, str], float] = defaultdict(float)
    unnamed: dict[tuple[str, str], int] = defaultdict(int)
    for row in verdicts:
        key = row["session_id"], row["tool"]
        newest[key] = max(newest[key], row["newest"])
        unnamed[key] += row["unnamed"]
    suspects: list[tuple[str, GatedCall]] = []
    for each in work:
        for call in each.latest:
            key = each.session_id, call.tool
            if call.at < since or (sessions[each.session_id].heard and not call.answered):
                continue
            unnamed[key] -= 1  # the preflight's own verdicts name no call, and stand for any one
            if call.at > newest[key] and unnamed[key] < 0:
                suspects.append((each.session_id, call))
    # A forked session repeats its origin's calls, so ids are matched across sessions.
    settled = _judged_ids(database, since) if suspects else set()
    missed: dict[str, int] = defaultdict(int)
    for session_id, call in suspects:
        if not call.id or call.id not in settled:
            missed[session_id] += 1
    return missed


def _judged_ids(database: Database, since: float) -> set[str]:
    rows = database.rows(
        "SELECT tool_use_id FROM decisions WHERE at >= :since AND event = :call AND via <> 'http'",
        {"since": since - _SKEW_SECONDS, "call": Kind.BEFORE_TOOL.value},
    )
    return {row["tool_use_id"] for row in rows}


def _counts(sessions: list[SessionHealth], verdicts: list[Row], fault_count: int) -> Counts:
    missed = sum(each.missed_calls for each in sessions)
    unheard = [each for each in sessions if not each.heard]
    is_alarm = missed >= THRESHOLD or (
        any(each.missed_calls for each in unheard)
        and sum(each.prompts for each in unheard) >= THRESHOLD
    )
    return Counts(
        sessions=len(sessions),
        prompts=sum(each.prompts for each in sessions),
        gated_calls=sum(each.gated_calls for each in sessions),
        verdicts=sum(each.verdicts for each in sessions),
        denials=sum(row["calls"] for row in verdicts if row["tool"] and row["verdict"] == "deny"),
        off=sum(each.off for each in sessions),
        bypassed=sum(each.bypassed for each in sessions),
        missed_calls=missed,
        silent_sessions=sum(bool(each.missed_calls) for each in sessions) if is_alarm else 0,
        faults=fault_count,
    )


def _summary(status: Status, counts: Counts) -> str:
    if status is Status.SILENT:
        calls = counted(counts.missed_calls, "tool call")
        sessions = counted(counts.silent_sessions, "session")
        return f"{calls} in {sessions} ran in the last hour with no verdict from the gate"
    if status is Status.UNKNOWN:
        return "too little work in the last hour to tell whether the gate runs"
    parts = [f"{counted(counts.verdicts, 'verdict')} in the last hour"]
    if counts.off:
        parts.append(f"{counts.off} with the gate switched off")
    if counts.bypassed:
        parts.append(f"{counts.bypassed} bypassed")
    return ", ".join(parts)


def _skipped(work: list[Work]) -> Skipped:
    total = Skipped(torn=sum(each.ends_mid_line for each in work))
    for each in work:
        total.add(each.skipped)
    return total
