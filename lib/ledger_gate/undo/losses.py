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
    still_there |= _committed_in_removed_worktrees(store, edits)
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


def _committed_in_removed_worktrees(store: Store, edits: list[Edit]) -> set[str]:
    """Git can no longer be asked in their folders, but the main one has their commits."""
    found = set()
    for edit in edits:
        main, is_worktree, _ = edit.path.partition("/.git/worktrees/")
        if is_worktree and edit.after is None:
            for head in git_files.earlier_heads(store, [edit]):
                listed = run_git(main, "ls-tree", "-r", head, timeout=0.5) or b""
                found |= {line.split()[2].decode() for line in listed.splitlines()}
    return found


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
    repositories = [_shown(os.path.dirname(head), call) for head in gone]
    return repositories or _dropped_stashes(store, edits) + _deleted_branches(store, call, edits)


def _dropped_stashes(store: Store, edits: list[Edit]) -> list[str]:
    dropped = [
        (edit.path.removesuffix("/logs/refs/stash"), line.split()[1].decode(errors="replace"))
        for edit in edits
        if edit.path.endswith("/logs/refs/stash")
        for line in git_files.dropped_stashes(store, edit.before, edit.after)
    ][:_MOST_COMPARED]
    written = [edit.path for edit in edits if not scope.is_in_git(edit.path)]
    return [
        f"the stash {commit[:8]}"
        for git_dir, commit in dropped
        if commit.isalnum() and not (written and _was_popped(git_dir, commit, written))
    ]


def _was_popped(git_dir: str, commit: str, written: list[str]) -> bool:
    """Whether the call wrote any of the stash's files. Its third parent has the untracked ones."""
    folder, options = os.path.dirname(git_dir), ("-r", "--name-only", "-z")
    tracked = run_git(folder, "diff-tree", *options, f"{commit}^", commit, timeout=0.5)
    untracked = run_git(folder, "ls-tree", *options, f"{commit}^3", timeout=0.5)
    listed = os.fsdecode((tracked or b"") + (untracked or b""))
    names = tuple(f"/{name}" for name in listed.split("\0") if name)
    return tracked is None or any(path.endswith(names) for path in written)


def _deleted_branches(store: Store, call: Call, edits: list[Edit]) -> list[str]:
    """Those that the session did not make, with commits that no other ref leads to."""
    tips: dict[str, bytes] = {}
    for path, before, after, _ in edits:  # sorted, so a loose ref overrides a packed one
        if path.endswith("/.git/packed-refs"):
            was, left = (git_files.packed_refs(store, each) for each in (before, after))
            tips |= {f"{os.path.dirname(path)}/{n}": was[n] for n in was.keys() - left.keys()}
        elif "/.git/refs/" in path and before and before.kind == "file" and after is None:
            tips[path] = b"".join(git_files.lines_of(store, before)).strip()
    made = "SELECT 1 FROM edits JOIN changes ON changes.id = change WHERE path = ?"
    made += " AND before IS NULL AND session_id = ? AND kind = 'call'"
    lost = []
    for path, tip in list(tips.items())[:_MOST_COMPARED]:
        root, _, name = path.partition("/.git/refs/heads/")
        if not (name and tip.isalnum()) or store.rows(made, os.fsencode(path), call.session_id):
            continue
        if run_git(root, "rev-list", "-1", tip.decode(), "--not", "--all", timeout=0.5):
            lost.append(f"the branch {_shown(name, call)}")
    return lost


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
