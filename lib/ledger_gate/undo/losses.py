"""Noticing that a call made uncommitted work vanish which its session did not write."""

import os

from ledger_gate.base.git import run_git
from ledger_gate.base.projects import is_within
from ledger_gate.base.scratch import is_scratch
from ledger_gate.core.verdicts import Verdict
from ledger_gate.effects.places import known_places
from ledger_gate.workspace import contents, git_files, history, layout, ownership, scope
from ledger_gate.workspace.changes import Change, note_loss
from ledger_gate.workspace.store import Store
from ledger_gate.workspace.versions import Edit, net

# Where a file's content is still safe, after a switch of branch, a rebase or a stash.
_REVISIONS = ("HEAD", "ORIG_HEAD", "refs/stash", "refs/stash^3")
_MADE_AGAIN = frozenset({"caches", "disposable"})
_EMPTY = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"  # git's id of an empty file
_FEW_FILES, _MOST_SHOWN = 100, 5
_UNDO_IT = " Unless the user asked for this, undo it (add --yes) and tell them."
_ONLY_TELL = " Somebody else may have meant that, so tell the user and leave the undo to them."


def notice_of(store: Store, change: Change) -> Verdict | None:
    edits = net(history.edits_of(store, change.id))
    lost = _lost_files(store, change, edits)
    names = [_shown(edit.path, change) for edit in lost] + _lost_in_git(store, change, edits)
    note_loss(store, change, len(names))
    if not names:
        return None
    work = "uncommitted work" if len(lost) == len(names) else "work"  # a branch holds commits
    what, advice = f"this call removed {work} from before it", _UNDO_IT
    if change.is_doubtful:
        what, advice = f"{work} went missing while this call ran", _ONLY_TELL
    text = f"ledger-gate: {what}: {_few(names)}."
    unsaved = [_shown(e.path, change) for e in lost if e.before and not e.before.is_saved]
    if len(unsaved) < len(names):
        text += f" To bring it back, run `ledger-gate undo {change.id}`."
    if unsaved:
        text += f" There is no saved copy of {_few(unsaved)}."
    return Verdict(
        rule="undo.loss",
        reason=text,
        context=text + advice * (len(unsaved) < len(names)),
        notice=text,
        detail={"change": change.id, "lost": len(names)},
    )


def _lost_files(store: Store, change: Change, edits: list[Edit]) -> list[Edit]:
    still_there = {edit.after.content for edit in edits if edit.after}
    still_there |= _committed_in_removed_worktrees(store, edits)
    is_few = len(edits) <= _FEW_FILES

    def is_kept(edit: Edit) -> bool:
        return change.is_authored and _is_mostly_kept(store, edit, change)

    at_risk = {
        edit.path: edit.before
        for edit in edits
        if edit.before and edit.before.kind == "file" and edit.before.content not in still_there
        if not scope.is_in_git(edit.path) and edit.before.content != _EMPTY
        # For a few files it is cheaper to compare their lines first, and for many to ask git.
        if not (_is_rewritten_by_tools(edit, change) or (is_few and is_kept(edit)))
    }
    revisions = (*_REVISIONS, *git_files.earlier_heads(store, edits))
    others = ownership.of_others(store, change.session_id, at_risk, change.id, revisions)
    lost = [edit for edit in edits if edit.path in others and (is_few or not is_kept(edit))]
    lost = [e for e in lost if is_within(e.path, change.root) or not is_scratch(e.path)]
    in_head = git_files.texts_in_head([edit.path for edit in lost if edit.after])
    return [e for e in lost if not _keeps_uncommitted_lines(store, e, in_head.get(e.path))]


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


def _is_rewritten_by_tools(edit: Edit, change: Change) -> bool:
    """Logs and caches, and the everyday writes to a database or another binary file."""
    name = _shown(edit.path, change)
    if any("caches" in known_places().of(folder) for folder in name.split("/")[:-1]):
        return True
    places = known_places().of(f"/{name}")
    return not _MADE_AGAIN.isdisjoint(places) or (edit.after is not None and "local-data" in places)


def _is_mostly_kept(store: Store, edit: Edit, change: Change) -> bool:
    """An edit that the call names. A script may hide a checkout, so its edits get a closer look."""
    before, after = layout.lines_of(store, edit.before), layout.lines_of(store, edit.after)
    if not (before and after):
        return False
    return before <= after or (
        not change.guessed_seconds and len(before & after) * 2 >= len(before)
    )


def _keeps_uncommitted_lines(store: Store, edit: Edit, committed: bytes | None) -> bool:
    if edit.after is None or (after := layout.lines_of(store, edit.after)) is None:
        return False
    if (before := layout.lines_of(store, edit.before)) is None:
        return False
    uncommitted = before - layout.lines_in(committed or b"")
    if not uncommitted:  # the work was to delete lines
        return contents.load(store, edit.after.content) != committed
    return len(uncommitted & after) * 2 > len(uncommitted)


def _lost_in_git(store: Store, change: Change, edits: list[Edit]) -> list[str]:
    heads = {
        edit.path: edit.before
        for edit in edits
        if edit.path.endswith("/.git/HEAD") and edit.before and edit.after is None
    }
    if any(edit.before is None and edit.path.endswith("/.git/HEAD") for edit in edits):
        heads = {}  # it was moved
    gone = sorted(ownership.of_others(store, change.session_id, heads, change.id))
    repositories = [_shown(os.path.dirname(head), change) for head in gone]
    return repositories or _dropped_stashes(store, edits) + _lost_branches(store, change, edits)


def _dropped_stashes(store: Store, edits: list[Edit]) -> list[str]:
    dropped = [
        (edit.path.removesuffix("/logs/refs/stash"), line.split()[1].decode(errors="replace"))
        for edit in edits
        if edit.path.endswith("/logs/refs/stash")
        for line in git_files.dropped_stashes(store, edit.before, edit.after)
    ]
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


def _lost_branches(store: Store, change: Change, edits: list[Edit]) -> list[str]:
    """Deleted or reset ones that the session did not make, with commits that no ref leads to."""
    tips: dict[str, bytes] = {}
    for path, before, after, _ in edits:  # sorted, so a loose ref overrides a packed one
        if path.endswith("/.git/packed-refs"):
            was, left = (git_files.packed_refs(store, each) for each in (before, after))
            tips |= {f"{os.path.dirname(path)}/{n}": was[n] for n in was.keys() - left.keys()}
        elif "/.git/refs/" in path and before and before.kind == "file" and after is None:
            tips[path] = b"".join(git_files.lines_of(store, before)).strip()
        elif "/.git/logs/refs/heads/" in path:  # only the log tells a forced move from a rebase
            added = git_files.lines_of(store, after)[len(git_files.lines_of(store, before)) :]
            if added and b"\tbranch: Reset to " in added[0]:
                tips[path.replace("/.git/logs/", "/.git/")] = added[0].split()[0]
    made = "SELECT 1 FROM edits JOIN changes ON changes.id = change WHERE path = ?"
    made += " AND before IS NULL AND session_id = ? AND kind = 'call'"
    by_root: dict[str, dict[str, bytes]] = {}
    for path, tip in tips.items():
        root, _, name = path.partition("/.git/refs/heads/")
        if name and tip.isalnum() and not store.rows(made, os.fsencode(path), change.session_id):
            by_root.setdefault(root, {})[name] = tip
    lost: list[str] = []
    for root, branches in by_root.items():
        commits = (tip.decode() for tip in branches.values())
        listed = run_git(root, "rev-list", "--ignore-missing", *commits, "--not", "--all") or b""
        unreachable = set(listed.split())
        lost += (name for name, tip in branches.items() if tip in unreachable)
    return [f"the branch {_shown(name, change)}" for name in lost]


def _shown(path: str, change: Change) -> str:
    name = path.removeprefix(f"{change.root}/")
    return name if name.isprintable() else ascii(name)


def _few(names: list[str]) -> str:
    more = len(names) - _MOST_SHOWN
    return ", ".join(names[:_MOST_SHOWN]) + (f" and {more} more" if more > 0 else "")
