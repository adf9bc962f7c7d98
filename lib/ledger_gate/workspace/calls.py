"""Calls that are under way, and which of them made each edit.

A call begins with a scan, whose edits are therefore somebody else's, and ends with another.
"""

import json  # msgspec refuses names that are not text
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

import msgspec

from ledger_gate.base.projects import is_within
from ledger_gate.workspace import background, git_files, scope, watcher
from ledger_gate.workspace.scan import Scan
from ledger_gate.workspace.store import Store
from ledger_gate.workspace.versions import Edit, encode

# unsure: made while a call may have been running, but possibly by a person.
Kind = Literal["call", "background", "unsure", "undo"]
OUTSIDE = 0  # the change of edits that no call made
HOOK_SECONDS, FIRST_SIGHT_SECONDS = 2.5, 0.6
_CHORE_SECONDS = 0.1
_SHORT_BACKGROUND_SECONDS = 60
UNATTENDED_SECONDS = 5  # no person is likely to have worked during a call this short
_LONGEST_CALL_SECONDS = 3600


class Call(msgspec.Struct, omit_defaults=True):
    roots: list[str]  # the projects that it works in, its session's first
    named: list[str] = []  # what it is known to write, anywhere
    writes_unnamed: bool = False
    is_file_tool: bool = False  # which is certain to write only what it names
    is_unknown: bool = False  # which may write anything, or wait for the person's answer
    kind: Kind = "call"
    session_id: str = ""
    agent_id: str = ""
    key: str = ""
    tool: str = ""
    subject: str = ""
    is_authored: bool = False  # what it writes is its own, and not brought out of git
    runs_undo: bool = False
    expects: dict[str, str | None] = {}  # an undo's plan, by path
    home: str = ""  # the project that an undo is listed under
    started: float = 0
    newest_pid: int = 0
    processes: list[background.Process] = []
    is_partial: bool = False  # not everything was saved when it began
    change: int = 0
    id: int = 0

    def names(self, path: str) -> bool:
        return any(is_within(path, each) for each in self.named)

    def reaches(self, path: str) -> bool:
        return not self.is_file_tool and any(is_within(path, root) for root in self.roots)

    @property
    def has_stopped(self) -> bool:
        return bool(self.processes) and not any(map(background.is_running, self.processes))


def open_calls(store: Store, session_id: str | None = None) -> list[Call]:
    """The oldest first."""
    sql = "SELECT id, call FROM calls WHERE ?1 IS NULL OR session_id = ?1 ORDER BY id"
    found = store.rows(sql, session_id)
    return [msgspec.convert(json.loads(call) | {"id": number}, Call) for number, call in found]


def begin(store: Store, call: Call, seconds: float = HOOK_SECONDS) -> None:
    """Hold the restore point."""
    with _scanning(store, seconds) as scan:
        _look_at(scan, call.roots, call.named)
        _attribute(store, scan.edits)
        call.is_partial, call.started = scan.is_partial, time.time()
        call.newest_pid = background.newest_pid()
        call.id = store.insert("INSERT INTO calls (session_id) VALUES (?)", call.session_id)
        _keep(store, call)


def end(
    store: Store, call: Call, seconds: float = HOOK_SECONDS, is_unsure: bool = False
) -> Call | None:
    """Record what it changed. None if it had been ended already."""
    with _scanning(store, seconds, takes_on_new=False) as scan:
        others = open_calls(store)
        ending = next((each for each in others if each.id == call.id), None)
        if ending is None:
            return None
        if is_unsure:
            ending.kind = "unsure"
        _look_at(scan, ending.roots, ending.named, was_seen=True)
        _attribute(store, scan.edits, [*(c for c in others if c is not ending), ending])
        store.rows("DELETE FROM calls WHERE id = ?", call.id)
        # Only now is it known that the call ran, and was not refused while a person worked on.
        sql = "UPDATE changes SET kind = ?, is_authored = ? WHERE id = ?"
        store.rows(sql, ending.kind, call.is_authored and not is_unsure, ending.change)
        ending.is_partial |= scan.is_partial
    return ending


def follow_in_background(store: Store, call: Call, is_declared: bool) -> None:
    """If a call that has ended left something running, it goes on as a background call."""
    call = msgspec.structs.replace(call)
    if call.newest_pid:
        call.processes = background.left_running(call.newest_pid, call.roots, is_declared)
    if call.processes or (is_declared and not call.newest_pid):
        call.kind, call.change, call.is_authored, call.runs_undo = "background", 0, False, False
        _keep(store, call)


def refresh(
    store: Store, roots: list[str], named: Iterable[str] = (), seconds: float = HOOK_SECONDS
) -> bool:
    """Record what has changed, outside any call of our own. False if time ran out."""
    with _scanning(store, seconds) as scan:
        _look_at(scan, roots, named)
        _attribute(store, scan.edits)
    return not scan.is_partial


def catch_up(store: Store, seconds: float) -> None:
    """Record what open calls have done so far, for one who is about to read the history."""
    for call in open_calls(store):
        with _scanning(store, seconds, takes_on_new=False) as scan:
            _look_at(scan, call.roots, call.named, was_seen=True)
            _attribute(store, scan.edits)


def extend_watch(store: Store) -> None:
    """Take in the folders that were listed in the background, so that no hook has to."""
    for root in list(watcher.current.unfinished) if watcher.current else ():
        with _scanning(store, _CHORE_SECONDS, takes_on_new=False) as scan:
            _look_at(scan, [root], ())
            _attribute(store, scan.edits)


def end_abandoned(store: Store) -> None:
    """Background commands that have stopped, and calls whose client never came back."""
    for call in open_calls(store):
        is_old = not call.processes and time.time() - call.started > _LONGEST_CALL_SECONDS
        if call.has_stopped or is_old:
            end(store, call, is_unsure=is_old and call.kind != "undo")


def new_change(store: Store, call: Call, kind: Kind) -> int:
    return store.insert(
        "INSERT INTO changes (at, kind, root, session_id, agent_id, call_key, tool, subject,"
        " is_partial) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(
            time.time(),
            kind,
            os.fsencode(call.home or [*call.roots, os.path.dirname([*call.named, ""][0])][0]),
        ),
        *(call.session_id, call.agent_id, call.key, call.tool, call.subject),
        call.is_partial,
    )


@contextmanager
def _scanning(store: Store, seconds: float, takes_on_new: bool = True) -> Iterator[Scan]:
    first_sight = min(FIRST_SIGHT_SECONDS, seconds) if seconds <= HOOK_SECONDS else seconds
    first_sight *= takes_on_new
    scan = Scan(store, seconds, first_sight)  # time spent waiting for the store counts
    try:
        with store.transaction():
            yield scan
    except BaseException:
        if watcher.current:  # what it reported was not stored
            watcher.current.forget()
        raise


def _look_at(scan: Scan, roots: list[str], named: Iterable[str], was_seen: bool = False) -> None:
    store, now = scan.store, time.time()
    followed = {os.fsdecode(path): rest for path, *rest in store.rows("SELECT * FROM roots")}

    def follow(path: str, is_project: bool) -> int:
        was_project, seen, since = followed.get(path) or (False, 0, 0)
        since = since or store.value("SELECT seq FROM sqlite_sequence WHERE name = 'edits'")
        if now - seen > 60 or is_project > was_project:
            row = (os.fsencode(path), is_project or was_project, now, since)
            store.rows("INSERT OR REPLACE INTO roots VALUES (?, ?, ?, ?)", *row)
        return int(since)

    for path in named:
        if path not in roots:
            if not any(is_within(path, root) for root in roots):
                follow(path, is_project=False)
            scan.path(path, was_seen)
    for root in roots:
        scan.project(root, follow(root, is_project=True), was_seen)


def _attribute(store: Store, edits: list[Edit], calls: list[Call] | None = None) -> None:
    if not edits and not calls:
        return
    calls = calls or open_calls(store)
    stopped = {call.id for call in calls if call.has_stopped}
    groups: dict[tuple[int, Kind] | None, list[Edit]] = {}
    for edit in edits:
        groups.setdefault(_maker(edit, calls, stopped), []).append(edit)
    rows = []
    for maker, made in groups.items():
        change = OUTSIDE
        if maker and (maker[1] == "undo" or not _is_trivial(store, made)):
            call = next(each for each in calls if each.id == maker[0])
            if maker[1] != call.kind or call.kind == "background":
                change = new_change(store, call, maker[1])
            else:
                change = call.change = call.change or new_change(store, call, call.kind)
                _keep(store, call)
        now = time.time()
        rows += [
            (now, change, os.fsencode(e.path), encode(e.before), encode(e.after)) for e in made
        ]
    store.run_many("INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?)", rows)


def _maker(edit: Edit, calls: list[Call], stopped: set[int]) -> tuple[int, Kind] | None:
    """The likeliest call, and the latest among equals."""
    best: tuple[int, int, Kind] | None = None
    for call in calls:
        kind, age = call.kind, time.time() - call.started
        if kind == "undo":
            rank = 5 * _is_planned(edit, call)
        elif kind != "background":
            is_likely = call.writes_unnamed or (call.is_unknown and age < UNATTENDED_SECONDS)
            rank = 4 if call.names(edit.path) else call.reaches(edit.path) * (1 + is_likely)
            kind = "unsure" if rank == 1 or age > _LONGEST_CALL_SECONDS else kind
        elif call.names(edit.path):
            rank = 3
        else:
            # A person works on beside a server or a watcher, and nothing tells their edits apart.
            rank = call.reaches(edit.path)
            kind = kind if age < _SHORT_BACKGROUND_SECONDS and call.id in stopped else "unsure"
        if rank and (best is None or rank >= best[0]):
            best = (rank, call.id, kind)
    return best[1:] if best else None


def _is_planned(edit: Edit, undo: Call) -> bool:
    """An undo that was killed stays open, and must not be credited with what came later."""
    if edit.path not in undo.expects:
        return False
    target = undo.expects[edit.path]
    is_half_done = edit.after is None or edit.after.kind == "folder"
    return is_half_done or encode(edit.after) == target


def _is_trivial(store: Store, edits: list[Edit]) -> bool:
    """Nobody would want a build, a fetch or a `git status` undone."""
    return all(
        (edit.after is not None and edit.after.kind == "left-out" and edit.before is None)
        or (scope.is_in_git(edit.path) and git_files.is_housekeeping(store, edit))
        for edit in sorted(edits, key=lambda edit: edit.path.endswith("/index"))
    )


def _keep(store: Store, call: Call) -> None:
    text = json.dumps(msgspec.to_builtins(call))
    store.rows("INSERT OR REPLACE INTO calls VALUES (?, ?, ?)", call.id, call.session_id, text)
