"""Beginning and ending calls.

A call begins with a scan, whose edits are therefore somebody else's, and ends with another.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from ledger_gate.base.projects import is_within
from ledger_gate.workspace import background, surroundings, watcher
from ledger_gate.workspace.attribution import LONGEST_CALL_SECONDS, UNATTENDED_SECONDS, attribute
from ledger_gate.workspace.open_calls import Call, keep, open_calls
from ledger_gate.workspace.scan import Scan
from ledger_gate.workspace.store import Store

HOOK_SECONDS, FIRST_SIGHT_SECONDS = 2.5, 0.6
_CHORE_SECONDS = 0.1
_SEEN_WITHIN_SECONDS = 60


def begin(
    store: Store, call: Call, seconds: float = HOOK_SECONDS, may_be_repeat: bool = False
) -> None:
    """Hold the restore point. `may_be_repeat`: a daemon may have begun this call, and then died."""
    with _scanning(store, seconds) as scan:
        if may_be_repeat:
            sql = "DELETE FROM calls WHERE session_id = ? AND json_extract(call, '$.hook_id') = ?"
            store.rows(sql, call.session_id, call.hook_id)
        _look_at(scan, call.roots, call.paths)
        call.is_partial = scan.is_partial or scan.has_unread
        if call.writes_unnamed:
            linked = surroundings.linked_files(store, call.roots)
            call.nearby = call.nearby + linked
            call.worktrees = surroundings.other_worktrees(store, call.roots)
            _look_at(scan, call.worktrees, linked)
        attribute(store, scan.edits)
        call.started = time.time()
        call.newest_pid = background.newest_pid()
        call.id = store.insert("INSERT INTO calls (session_id) VALUES (?)", call.session_id)
        keep(store, call)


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
        ending.waited_until = call.waited_until
        scan.distrusts_watcher = ending.writes_unnamed
        # Whatever else happens in another worktree is the doing of those who work there.
        ending.roots += [tree for tree in ending.worktrees if not os.path.lexists(tree)]
        _look_at(scan, ending.roots, ending.paths, was_seen=True)
        attribute(store, scan.edits, [*(c for c in others if c is not ending), ending])
        store.rows("DELETE FROM calls WHERE id = ?", call.id)
        # A person may have worked on while a call was refused, or ran for long.
        took_long = time.time() - ending.started > UNATTENDED_SECONDS and not ending.is_file_tool
        is_authored = call.is_authored and not (is_unsure or took_long)
        ending.is_partial |= scan.is_partial
        sql = "UPDATE changes SET kind = ?, is_authored = ?, is_partial = ? WHERE id = ?"
        store.rows(sql, ending.kind, is_authored, ending.is_partial, ending.change)
        sql = "UPDATE changes SET lost = NULL WHERE id IN (?, ?) AND kind IN ('call', 'shared')"
        store.rows(sql, ending.change, ending.shared_change)  # they await a check for lost work
        ending.is_partial |= scan.has_unread
    return ending


def follow_in_background(store: Store, call: Call, is_declared: bool) -> None:
    """If a call that has ended left something running, it goes on as a background call."""
    call = msgspec.structs.replace(call)
    if call.newest_pid:
        call.processes = background.left_running(call.newest_pid, call.roots, is_declared)
    if call.processes or (is_declared and not call.newest_pid):
        call.kind, call.is_authored, call.runs_undo = "background", False, False
        call.change = call.shared_change = 0
        keep(store, call)


def refresh(
    store: Store, roots: list[str], named: Iterable[str] = (), seconds: float = HOOK_SECONDS
) -> bool:
    """Record what has changed, outside any call of our own. False if time ran out."""
    with _scanning(store, seconds) as scan:
        _look_at(scan, roots, named)
        attribute(store, scan.edits)
    return not (scan.is_partial or scan.has_unread)


def catch_up(store: Store, seconds: float) -> None:
    """Record what open calls have done so far, for one who is about to read the history."""
    for call in open_calls(store):
        with _scanning(store, seconds, takes_on_new=False) as scan:
            _look_at(scan, call.roots, call.paths, was_seen=True)
            attribute(store, scan.edits)


def extend_watch(store: Store) -> None:
    """Take in the folders that were listed in the background, so that no hook has to."""
    for root in list(watcher.current.unfinished) if watcher.current else ():
        with _scanning(store, _CHORE_SECONDS, takes_on_new=False) as scan:
            _look_at(scan, [root], ())
            attribute(store, scan.edits)


def end_abandoned(store: Store) -> None:
    """Background commands that have stopped, and calls whose client never came back."""
    for call in open_calls(store):
        is_old = not call.processes and time.time() - call.started > LONGEST_CALL_SECONDS
        if call.has_stopped or is_old:
            end(store, call, is_unsure=is_old and call.kind != "undo")


@contextmanager
def _scanning(store: Store, seconds: float, takes_on_new: bool = True) -> Iterator[Scan]:
    first_sight = FIRST_SIGHT_SECONDS if seconds <= HOOK_SECONDS else seconds
    asked, scan = time.monotonic(), None
    try:
        with store.transaction():
            # The wait for the store counts, but must leave time to see what a person changed.
            seconds -= min(time.monotonic() - asked, seconds / 2)
            yield (scan := Scan(store, seconds, min(first_sight, seconds) * takes_on_new))
    except BaseException:
        if scan and watcher.current:  # what it reported was not stored
            watcher.current.forget()
        raise


def _look_at(scan: Scan, roots: list[str], named: Iterable[str], was_seen: bool = False) -> None:
    """`was_seen`: a call's own first scan looked at the same, unless that was pruned since."""
    store = scan.store
    followed = {root: _follow(store, root, is_project=True) for root in roots}
    projects = [os.fsdecode(p) for (p,) in store.rows("SELECT path FROM roots WHERE is_project")]
    was_seen = was_seen and not any(is_new for _, is_new in followed.values())
    for path in named:
        if any(is_within(path, root) for root in projects):
            is_new = False
        else:
            _, is_new = _follow(store, path, is_project=False)
        if path not in roots:
            scan.path(path, was_seen and not is_new)
    for root, (since, _) in followed.items():
        scan.project(root, since, was_seen)


def _follow(store: Store, path: str, is_project: bool) -> tuple[int, bool]:
    """The oldest state that is known of it, and whether it is new."""
    name, now = os.fsencode(path), time.time()
    found = store.rows("SELECT is_project, seen, since FROM roots WHERE path = ?", name)
    was_project, seen, since = found[0] if found else (False, 0, 0)
    since = since or store.value("SELECT seq FROM sqlite_sequence WHERE name = 'edits'")
    if now - seen > _SEEN_WITHIN_SECONDS or is_project > was_project:
        row = (name, is_project or was_project, now, since)
        store.rows("INSERT OR REPLACE INTO roots VALUES (?, ?, ?, ?)", *row)
    return since, not found
