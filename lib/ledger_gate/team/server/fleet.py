"""How each developer's laptops are doing, the worst first."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from enum import StrEnum

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ledger_gate import __version__
from ledger_gate.base.wording import counted
from ledger_gate.config.switch_table import GOVERNANCE, GUARD, SWITCHES
from ledger_gate.config.switches import CHOICES, team_holds
from ledger_gate.health.status import Counts, Status
from ledger_gate.store import journal
from ledger_gate.store.database import Database, Row
from ledger_gate.team.protocol import Report
from ledger_gate.team.server import audit
from ledger_gate.team.server.documents import Published
from ledger_gate.team.wording import clock_problem, spelled

OFFLINE_SECONDS = 120
MISSING_SECONDS = 3 * 86_400  # longer than a weekend
_POLICY = "policy.json"
_LAPTOPS = "SELECT laptops.*, revoked_at FROM laptops LEFT JOIN tokens ON tokens.id = token_id"
decode_report = msgspec.json.Decoder(Report).decode


class State(StrEnum):
    """Most urgent first."""

    SILENT = "SILENT"
    UNWIRED = "hooks off"
    UNINSTALLED = "uninstalled"
    DEGRADED = "degraded"
    MISSING = "missing"
    OFFLINE = "offline"
    NOT_JOINED = "not joined"
    LEFT = "left"
    HEALTHY = "healthy"
    IDLE = "idle"
    REVOKED = "revoked"


_URGENCY = {state: rank for rank, state in enumerate(State)}
OF_STATUS = {  # most urgent first
    Status.SILENT: State.SILENT,
    Status.DEGRADED: State.DEGRADED,
    Status.HEALTHY: State.HEALTHY,
    Status.UNKNOWN: State.IDLE,
}
_ALARMS = (State.SILENT, State.DEGRADED)
NOT_ENROLLED = (State.UNINSTALLED, State.NOT_JOINED, State.LEFT, State.REVOKED)


class Laptop(Struct, kw_only=True):
    developer: str
    team: str
    state: State
    notes: list[str] = []  # what an admin should know, as sentences
    id: str = ""
    name: str = ""
    heard_at: float | None = None
    version: str = ""
    policy_revision: str = ""
    is_up_to_date: bool = False  # whether it has the newest of all the team's files
    governed: bool = False
    switches: dict[str, bool] = {}
    own_switches: dict[str, bool] = {}
    mode: str = ""
    clients: list[str] = []
    counts: Counts | None = None  # of the hour before it was last heard


class Fleet(Struct):
    now: float
    version: str
    policy_revision: str
    states: dict[State, int]
    laptops: list[Laptop]


def survey(
    database: Database, files: Mapping[str, Published], developer: str = "", team: str = ""
) -> Fleet:
    """Empty names match everybody."""
    now, chosen = time.time(), {"developer": developer, "team": team}
    rows = database.rows(
        f"{_LAPTOPS} WHERE :developer IN ('', laptops.developer)",
        chosen,
    )
    absent = database.rows(
        "SELECT DISTINCT developer, team FROM tokens WHERE kind = 'token' AND admin = 0 "
        "AND revoked_at IS NULL AND :developer IN ('', developer) AND :team IN ('', team) "
        "AND NOT EXISTS (SELECT 1 FROM laptops WHERE laptops.developer = tokens.developer)",
        chosen,
    )
    laptops = [each for each in _current(rows, files, now) if team in ("", each.team)]
    laptops += (Laptop(**row, state=State.NOT_JOINED) for row in absent)
    laptops.sort(key=lambda each: (_URGENCY[each.state], not each.notes, each.developer, each.name))
    states = Counter(laptop.state for laptop in laptops)
    return Fleet(now, __version__, files[_POLICY].revision, dict(states), laptops)


def has_uninstalled(database: Database, team: str) -> bool:
    """Whether a survey would list such a laptop, without the cost of one."""
    rows = database.rows(
        f"{_LAPTOPS} WHERE laptops.developer IN "
        "(SELECT developer FROM laptops WHERE strpos(report, :said) > 0)",
        {"said": '"installed":false'},
    )
    return any(
        each.state is State.UNINSTALLED and team in ("", each.team)
        for each in _current(rows, {}, time.time())
    )


def forget(database: Database, files: Mapping[str, Published], laptop_id: str, author: str) -> bool:
    """Its records stay. One that is still enrolled comes back with its next sync."""
    with database.transaction():
        rows = database.rows(
            f"{_LAPTOPS} WHERE laptops.developer = (SELECT developer FROM laptops WHERE id = :id)",
            {"id": laptop_id},
        )
        # The rows of earlier joins go too, or one of them would take its place.
        kept = {laptop.id for laptop in _current(rows, files, time.time())} - {laptop_id}
        for row in rows:
            if row["id"] not in kept:
                database.run("DELETE FROM laptops WHERE id = :id", {"id": row["id"]})
        gone = [row for row in rows if row["id"] == laptop_id]
        for row in gone:
            named = f"laptop {decode_report(row['report']).name} of {row['developer']}"
            change = journal.change_entry(named, laptop_id, author)
            audit.record(database, replace(change, rule=audit.LAPTOP_REMOVED))
    return bool(gone)


def _current(rows: list[Row], files: Mapping[str, Published], now: float) -> Iterator[Laptop]:
    """Each join makes a row. Those that a later one has replaced are left out."""
    described = [(row, _described(row, files, now)) for row in rows]
    last_heard: dict[str, float] = defaultdict(float)
    last_joined: dict[tuple[str, str], float] = defaultdict(float)
    for row, laptop in described:
        developer, machine = laptop.developer, (laptop.developer, laptop.name)
        last_heard[developer] = max(last_heard[developer], row["heard_at"])
        joined = min(row["first_heard_at"], row["heard_at"])  # replicas' clocks may differ
        last_joined[machine] = max(last_joined[machine], joined)
    for row, laptop in described:
        has_rejoined = laptop.name and last_joined[laptop.developer, laptop.name] > row["heard_at"]
        has_moved_on = laptop.state is State.LEFT and last_heard[laptop.developer] > row["heard_at"]
        if not (has_rejoined or has_moved_on):
            yield laptop


def _described(row: Row, files: Mapping[str, Published], now: float) -> Laptop:
    report = decode_report(row["report"])
    state = _state(row, report, now)
    return Laptop(
        developer=row["developer"],
        team=row["team"],
        state=state,
        notes=[] if state in NOT_ENROLLED else _notes(row, report, now),
        id=row["id"],
        name=report.name,
        heard_at=row["heard_at"],
        version=report.version,
        policy_revision=report.revisions.get(_POLICY, ""),
        is_up_to_date=all(_has(report, name, file) for name, file in files.items()),
        governed=report.governed,
        switches=_switches(report),
        own_switches=report.own_switches,
        mode=report.mode,
        clients=report.clients,
        counts=report.health.counts if report.health else None,
    )


def _switches(report: Report) -> dict[str, bool]:
    """In the first release, the guard is a part of governance."""
    return report.switches or {each.name: report.governed for each in (GUARD, GOVERNANCE)}


def _has(report: Report, name: str, file: Published) -> bool:
    if name == CHOICES.name and not report.switches:
        # The first release does not take this file, which matters only if it holds a switch on.
        choices = CHOICES.parse(file.content.encode())
        return report.governed or not any(team_holds(each, None, choices) for each in SWITCHES)
    return report.revisions.get(name) == file.revision


def _state(row: Row, report: Report, now: float) -> State:
    if row["revoked_at"] is not None:
        return State.REVOKED
    if not report.installed:
        return State.UNINSTALLED
    if row["left_at"] is not None:
        return State.LEFT
    if now - row["heard_at"] > MISSING_SECONDS:
        return State.UNWIRED if report.unwired else State.MISSING
    reported = OF_STATUS[report.health.status] if report.health else State.IDLE
    if report.unwired and reported is not State.SILENT:
        return State.UNWIRED
    if report.refused and reported is not State.SILENT:
        return State.DEGRADED
    # Closing the lid does not clear an alarm.
    is_offline = now - row["heard_at"] > OFFLINE_SECONDS and reported not in _ALARMS
    return State.OFFLINE if is_offline else reported


def _notes(row: Row, report: Report, now: float) -> list[str]:
    counts = report.health.counts if report.health else Counts()
    lost = report.dropped + row["unreadable"]
    age = _release(report.version), _release(__version__)
    quiet = now - row["heard_at"]
    silence = f"no word for {spelled(quiet)}: unused, cut off, or its hooks are gone"
    switches = _switches(report)
    off = [each.name for each in SWITCHES if each.default and switches.get(each.name) is False]
    notes = (
        (quiet > MISSING_SECONDS, silence),
        (counts.silent_sessions, f"{counted(counts.missed_calls, 'call')} got no verdict"),
        (report.unwired, f"hooks are missing or switched off in {', '.join(report.unwired)}"),
        (report.refused, f"cannot read the team's {', '.join(report.refused)}"),
        (report.faults, f"faults: {', '.join(report.faults)}"),
        (off, f"switched off: {', '.join(off)}"),
        (GUARD.name in off, "the team's rules do not apply"),
        (off and not report.switches, "hold governance on for this release, or upgrade it"),
        (counts.off, f"{counted(counts.off, 'call')} with the gate off"),
        (counts.bypassed, f"{counts.bypassed} bypassed"),
        (row["clock_error"], clock_problem(row["clock_error"])),
        (age[0] != age[1], f"{'older' if age[0] < age[1] else 'newer'} than the server"),
        (report.waiting, f"{counted(report.waiting, 'record')} still to send"),
        (lost, f"{counted(lost, 'record')} lost"),
    )
    return [text for applies, text in notes if applies]


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
