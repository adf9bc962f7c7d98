"""Which open call made each edit that a scan found, if any did."""

import os
import time

from ledger_gate.workspace import git_files, scope
from ledger_gate.workspace.open_calls import Call, Kind, keep, open_calls
from ledger_gate.workspace.store import Store
from ledger_gate.workspace.versions import Edit, encode

OUTSIDE = 0  # the change of edits that no call made
UNATTENDED_SECONDS = 10  # no person is likely to have worked during a call this short
LONGEST_CALL_SECONDS = 3600
_SHORT_BACKGROUND_SECONDS = 60


def attribute(store: Store, edits: list[Edit], calls: list[Call] | None = None) -> None:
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
                keep(store, call)
        now = time.time()
        rows += [
            (now, change, os.fsencode(e.path), encode(e.before), encode(e.after)) for e in made
        ]
    store.run_many("INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?)", rows)


def new_change(store: Store, call: Call, kind: Kind) -> int:
    return store.insert(
        "INSERT INTO changes (at, kind, root, session_id, agent_id, call_key, tool, subject,"
        " is_partial) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(time.time(), kind, os.fsencode(call.home)),
        *(call.session_id, call.agent_id, call.key, call.tool, call.subject),
        call.is_partial,
    )


def _maker(edit: Edit, calls: list[Call], stopped: set[int]) -> tuple[int, Kind] | None:
    """The likeliest call, and the latest among equals."""
    best: tuple[int, int, Kind] | None = None
    for call in calls:
        kind, age = call.kind, time.time() - call.started
        if kind == "undo":
            rank = 5 * _is_planned(edit, call)
        elif kind != "background":
            is_likely = call.writes_unnamed or (call.is_unknown and age < UNATTENDED_SECONDS)
            is_likely = is_likely or (call.writes_git and scope.is_in_git(edit.path))
            rank = 4 if call.names(edit.path) else call.reaches(edit.path) * (1 + is_likely)
            kind = "unsure" if rank == 1 or age > LONGEST_CALL_SECONDS else kind
            if rank and _was_made_in_the_wait(edit, call):
                rank, kind = 1, "unsure"
        elif call.names(edit.path) and age < _SHORT_BACKGROUND_SECONDS:
            rank = 3
        else:
            # A person works on beside a server or a watcher, and nothing tells their edits apart.
            rank = call.reaches(edit.path) or call.names(edit.path)
            kind = kind if age < _SHORT_BACKGROUND_SECONDS and call.id in stopped else "unsure"
        if rank and (best is None or rank >= best[0]):
            best = (rank, call.id, kind)
    return best[1:] if best else None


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
