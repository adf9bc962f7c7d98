"""Noticing that a call made uncommitted work vanish which its session did not write."""

import os

from ledger_gate.base.git import run_git
from ledger_gate.core.verdicts import Verdict
from ledger_gate.effects.places import known_places
from ledger_gate.workspace import contents, git_files, history, ownership, scope
from ledger_gate.workspace.open_calls import Call
from ledger_gate.workspace.store import Store
from ledger_gate.workspace.versions import Edit, Version, net

# Where a file's content is still safe, after a switch of branch, a rebase or a stash.
_REVISIONS = ("HEAD", "ORIG_HEAD", "refs/stash", "refs/stash^3")
_MADE_AGAIN = frozenset({"caches", "disposable"})
_LONGEST_COMPARED = 1024 * 1024
_MOST_FILES, _MOST_COMPARED, _MOST_SHOWN = 2000, 30, 5


def notice_of(store: Store, call: Call) -> Verdict | None:
    edits = net(history.edits_of(store, call.change))
    lost = _lost_files(store, call, edits)
    names = [_shown(edit.path, call) for edit in lost] + _lost_in_git(store, call, edits)
    if not names:
        return None
    store.rows("UPDATE changes SET lost = ? WHERE id = ?", len(names), call.change)
    text = f"ledger-gate: this call removed uncommitted work from before it: {_few(names)}."
    unsaved = [_shown(edit.path, call) for edit in lost if edit.before and not edit.before.is_saved]
    if len(unsaved) < len(names):
        text += f" To bring it back, run `ledger-gate undo {call.change}`."
    if unsaved:
        text += f" There is no saved copy of {_few(unsaved)}."
    advice = " Unless the user asked for this, undo it (add --yes) and tell them."
    return Verdict(
        rule="undo.loss",
        reason=text,
        context=text + advice * (len(unsaved) < len(names)),
        notice=text,
        detail={"change": call.change, "lost": len(names)},
    )


def _lost_files(store: Store, call: Call, edits: list[Edit]) -> list[Edit]:
    still_there = {edit.after.content for edit in edits if edit.after}
    at_risk = [
        (edit, edit.before)
        for edit in edits
        if edit.before and edit.before.kind == "file" and edit.before.content not in still_there
        if not scope.is_in_git(edit.path) and contents.size_of(store, edit.before.content) != 0
        if not _is_rewritten_by_tools(edit, call)
    ][:_MOST_FILES]
    # Comparing lines is cheap, and clears most edits without a word to git.
    at_risk = [
        (edit, before)
        for edit, before in at_risk
        if not (call.is_authored and _is_mostly_kept(store, edit, call))
    ]
    versions = {edit.path: before for edit, before in at_risk}
    revisions = (*_REVISIONS, *git_files.earlier_heads(store, edits))
    others = ownership.of_others(store, call.session_id, versions, call.change, revisions)
    lost = [edit for edit, _ in at_risk if edit.path in others]
    return [
        edit
        for number, edit in enumerate(lost)
        if number >= _MOST_COMPARED or not _keeps_uncommitted_lines(store, edit)
    ]


def _is_rewritten_by_tools(edit: Edit, call: Call) -> bool:
    """Logs and caches, and the everyday writes to a database or another binary file."""
    places = known_places().of(f"/{_shown(edit.path, call)}")
    return not _MADE_AGAIN.isdisjoint(places) or (edit.after is not None and "local-data" in places)


def _is_mostly_kept(store: Store, edit: Edit, call: Call) -> bool:
    """An edit that the call names. A script may hide a checkout, so its edits get a closer look."""
    before, after = _lines(store, edit.before), _lines(store, edit.after)
    if not (before and after):
        return False
    return before <= after or (not call.writes_unnamed and len(before & after) * 2 >= len(before))


def _keeps_uncommitted_lines(store: Store, edit: Edit) -> bool:
    before, after = _lines(store, edit.before), _lines(store, edit.after)
    if edit.after is None or before is None or after is None:
        return False
    in_head = git_files.committed([edit.path])[edit.path]
    folder = os.path.dirname(edit.path)
    committed = run_git(folder, "cat-file", "blob", in_head[0]) if in_head else b""
    uncommitted = before - _line_set(committed or b"")
    if not uncommitted:  # the work was to delete lines
        return edit.after.content not in in_head
    return len(uncommitted & after) * 2 > len(uncommitted)


def _lost_in_git(store: Store, call: Call, edits: list[Edit]) -> list[str]:
    heads = {
        edit.path: edit.before
        for edit in edits
        if edit.path.endswith("/.git/HEAD") and edit.before and edit.after is None
    }
    if any(edit.before is None and edit.path.endswith("/.git/HEAD") for edit in edits):
        heads = {}  # it was moved
    gone = sorted(ownership.of_others(store, call.session_id, heads, call.change))
    return [_shown(os.path.dirname(head), call) for head in gone] or _dropped_stashes(store, edits)


def _dropped_stashes(store: Store, edits: list[Edit]) -> list[str]:
    """A stash that was popped is in the files now."""
    if not all(scope.is_in_git(edit.path) for edit in edits):
        return []
    dropped = [
        line
        for edit in edits
        if edit.path.endswith("/logs/refs/stash")
        for line in git_files.dropped_stashes(store, edit.before, edit.after)
    ]
    return [f"the stash {line.split()[1][:8].decode(errors='replace')}" for line in dropped]


def _lines(store: Store, version: Version | None) -> set[bytes] | None:
    size = contents.size_of(store, version.content) if version else None
    if version is None or size is None or size > _LONGEST_COMPARED:
        return None
    return _line_set(contents.load(store, version.content) or b"")


def _line_set(data: bytes) -> set[bytes]:
    """Without what a formatter changes."""
    return set(data.translate(None, b" \t\r\"',;").split(b"\n")) - {b""}


def _shown(path: str, call: Call) -> str:
    name = path.removeprefix(f"{call.roots[0]}/") if call.roots else path
    return name if name.isprintable() else ascii(name)


def _few(names: list[str]) -> str:
    more = len(names) - _MOST_SHOWN
    return ", ".join(names[:_MOST_SHOWN]) + (f" and {more} more" if more > 0 else "")
