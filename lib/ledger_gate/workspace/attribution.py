"""Which open call made each edit that a scan found, if any did."""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ledger_gate.workspace import git_files, layout, scope
from ledger_gate.workspace.open_calls import Author, Call, Kind, authors_in, keep, open_calls
from ledger_gate.workspace.store import Store
from ledger_gate.workspace.versions import Edit, encode

OUTSIDE = 0  # the change of edits that no call made
UNATTENDED_SECONDS = 10  # no person is likely to have worked during a call this short
LONGEST_CALL_SECONDS = 3600
_SHORT_BACKGROUND_SECONDS = 60


class _Maker(NamedTuple):
    call: int
    kind: Kind
    authors: frozenset[Author] = frozenset()  # of a shared edit: all who may have made it


def attribute(store: Store, edits: list[Edit], calls: list[Call] | None = None) -> None:
    if not edits:
        return
    by_id = {call.id: call for call in calls or open_calls(store)}
    stopped = {call.id for call in by_id.values() if call.has_stopped}
    groups: dict[_Maker | None, list[Edit]] = {}
    rows = []
    for edit in edits:
        maker = _maker(edit, by_id.values(), stopped)
        is_nobodys = maker is None or maker.kind == "unsure"
        if is_nobodys and (change := _change_that_it_formats(store, edit)):
            rows.append(_row(edit, change))
        else:
            groups.setdefault(maker, []).append(edit)
    for maker, made in groups.items():
        change = OUTSIDE
        if maker and (maker.kind == "undo" or not _is_trivial(store, made)):
            change = _change_of(store, by_id[maker.call], maker, made)
        rows += (_row(edit, change) for edit in made)
    store.run_many("INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?)", rows)


def new_change(store: Store, call: Call, kind: Kind) -> int:
    return store.insert(
        "INSERT INTO changes (at, kind, root, session_id, agent_id, call_key, tool, subject,"
        " is_partial) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(time.time(), kind, os.fsencode(call.home)),
        *(call.session_id, call.agent_id, call.key, call.tool, call.subject),
        call.is_partial,
    )


def _row(edit: Edit, change: int) -> tuple[object, ...]:
    return time.time(), change, os.fsencode(edit.path), encode(edit.before), encode(edit.after)


def _change_of(store: Store, call: Call, maker: _Maker, made: list[Edit]) -> int:
    if maker.kind == "shared":
        change = call.shared_change = call.shared_change or new_change(store, call, "shared")
        earlier = authors_in(store.value("SELECT authors FROM changes WHERE id = ?", change))
        authors = json.dumps(sorted(earlier | maker.authors))
        store.rows("UPDATE changes SET authors = ? WHERE id = ?", authors, change)
    elif maker.kind == call.kind != "background":
        change = call.change = call.change or new_change(store, call, call.kind)
    else:
        change = new_change(store, call, maker.kind)
    keep(store, call)
    if not all(call.names(edit.path) for edit in made):
        seconds = abs(time.time() - max(call.started, call.waited_until))
        store.rows("UPDATE changes SET guessed_seconds = ? WHERE id = ?", seconds, change)
    return change


def _maker(edit: Edit, calls: Iterable[Call], stopped: set[int]) -> _Maker | None:
    """The likeliest call, and the latest among equals."""
    claims = [(*_claim(edit, call, call.id in stopped), call) for call in calls]
    if not (highest := max((rank for rank, _, _ in claims), default=0)):
        return None
    equals = [(kind, call) for rank, kind, call in claims if rank == highest]
    kind, call = equals[-1]
    authors = frozenset(each.author for its_kind, each in equals if its_kind == "call")
    if kind == "call" and len(authors) > 1:
        return _Maker(call.id, "shared", authors)
    return _Maker(call.id, kind)


def _claim(edit: Edit, call: Call, has_stopped: bool) -> tuple[int, Kind]:
    """How likely the call is to have made the edit, from 0 to 5, and as what it would count."""
    age = time.time() - call.started
    if call.kind == "undo":
        return 5 * _is_planned(edit, call), "undo"
    if call.kind == "background":
        is_short = age < _SHORT_BACKGROUND_SECONDS
        if is_short and call.names(edit.path):
            return 3, "background"
        # A person works on beside a server or a watcher, and nothing tells their edits apart.
        rank = int(call.reaches(edit.path) or call.names(edit.path))
        return rank, "background" if is_short and has_stopped else "unsure"
    is_likely = call.writes_unnamed or (call.is_unknown and age < UNATTENDED_SECONDS)
    is_likely = is_likely or (call.writes_git and scope.is_in_git(edit.path))
    rank = 4 if call.names(edit.path) else call.reaches(edit.path) * (1 + is_likely)
    if rank and _was_made_in_the_wait(edit, call):
        rank = 1
    return rank, "unsure" if rank == 1 or age > LONGEST_CALL_SECONDS else call.kind


def _change_that_it_formats(store: Store, edit: Edit) -> int | None:
    """A formatter's hook rewrites a file just after the call that wrote it has ended."""
    path, before, after, _ = edit
    if not (before and after and before.kind == "file" and before[:2] == after[:2]):
        return None
    last = store.rows(
        "SELECT change, kind, edits.at FROM edits LEFT JOIN changes ON changes.id = change"
        " WHERE path = ? ORDER BY edits.id DESC LIMIT 1",
        os.fsencode(path),
    )
    change, kind, seen_at = last[0] if last else (None, "", 0)
    with suppress(OSError):
        if kind == "call" and os.lstat(path).st_ctime < seen_at + UNATTENDED_SECONDS:
            return change if layout.is_all_that_differs(store, before, after) else None
    return None


def _was_made_in_the_wait(edit: Edit, call: Call) -> bool:
    """A file that is gone goes by its folder. One that is older came with a renamed folder."""
    path = edit.path
    while call.started < call.waited_until and path:
        try:
            return call.started < os.lstat(path).st_ctime < call.waited_until
        except OSError:
            path = path.rpartition(os.sep)[0]
    return False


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
