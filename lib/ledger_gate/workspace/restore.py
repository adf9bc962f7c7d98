"""Carrying out a plan. Each step is atomic, and a second run finishes an undo that was killed."""

import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import state_folder
from ledger_gate.workspace import calls, contents, known, scope
from ledger_gate.workspace.attribution import new_change
from ledger_gate.workspace.open_calls import Call, open_calls
from ledger_gate.workspace.plan import Plan
from ledger_gate.workspace.planning import SECONDS, outermost
from ledger_gate.workspace.store import Store
from ledger_gate.workspace.versions import Edit, Version, encode, is_folder, is_special


class Outcome(NamedTuple):
    change: int | None  # the undo's own, by which it can be undone
    failed: dict[str, str]  # the cause, by path


@contextmanager
def one_at_a_time(store: Store) -> Iterator[None]:
    """Around planning and restoring."""
    from filelock import FileLock, Timeout  # listing changes needs no lock

    lock = FileLock(state_folder("locks") / "restore", mode=0o600)
    try:
        lock.acquire(timeout=5)
    except Timeout:
        raise UserError("another undo is under way. Finish that one first.", "busy") from None
    try:
        for call in open_calls(store):
            if call.kind == "undo":  # it was killed
                for folder in {os.path.dirname(path) for path in call.expects}:
                    with suppress(OSError):
                        os.unlink(f"{folder}/{scope.DRAFT}")
                calls.end(store, call, SECONDS)
        calls.catch_up(store, SECONDS)
        yield
    finally:
        lock.release()


def restore(store: Store, plan: Plan, session_id: str = "") -> Outcome:
    newest, oldest = plan.changes[0], plan.changes[-1]
    call = Call(
        roots=[],
        named=outermost(list(plan.steps)),
        is_file_tool=True,
        kind="undo",
        session_id=session_id,
        subject=f"undo {oldest.id}" if oldest is newest else f"undo --since {oldest.id}",
        expects={path: encode(step.after) for path, step in plan.steps.items()},
        home=oldest.root,
    )
    store.rows("PRAGMA synchronous = FULL")  # what is about to be replaced outlasts a power cut
    try:
        calls.begin(store, call, SECONDS)
    finally:
        store.rows("PRAGMA synchronous = NORMAL")
    failed: dict[str, str] = {}
    for path, action in _actions(store, plan):
        try:
            if path not in failed:
                action()
        except OSError as error:
            failed[path] = error.strerror or str(error)
    with store.transaction():
        ended = calls.end(store, call, SECONDS) or call
        is_repeat = all(change.is_undone for change in plan.changes)
        has_effect = plan.steps or not (plan.kept or plan.unsaved or is_repeat)
        is_done = plan.is_whole and not failed and has_effect
        if is_done:
            ended.change = ended.change or new_change(store, call, "undo")
            reverses = json.dumps([change.id for change in plan.changes])
            store.rows("UPDATE changes SET reverses = ? WHERE id = ?", reverses, ended.change)
    return Outcome(ended.change or None, failed)


def _actions(store: Store, plan: Plan) -> Iterator[tuple[str, Callable[[], None]]]:
    steps = [step for _, step in sorted(plan.steps.items())]
    moved = {*plan.moves, *plan.moves.values()}
    folders = [step for step in steps if is_folder(step.after)]
    files = [s for s in steps if s.after and not is_folder(s.after) and s.path not in moved]
    going = [
        step
        for step in reversed(steps)
        if step.before and step.path not in moved
        if step.after is None or is_folder(step.before) != is_folder(step.after)
    ]
    # Removals come first, since a name may differ only in case from the one that comes back.
    holding = [s for s in going if any(source.startswith(f"{s.path}/") for source in plan.moves)]
    for step in folders:
        if is_folder(step.before):
            yield step.path, partial(_make_folder, step)
    for step in going:
        if step not in holding:
            yield step.path, partial(_remove, store, step)
    for step in folders:
        yield step.path, partial(_make_folder, step)
    for source, target in plan.moves.items():
        yield target, partial(_move, store, plan.steps[source], target)
    for step in holding:
        yield step.path, partial(_remove, store, step)
    # Objects go in before the branches that need them.
    for step in sorted(files, key=lambda step: not scope.repository_of_object(step.path)):
        yield step.path, partial(_write, store, step)
    for step in reversed(folders):
        assert step.after
        yield step.path, partial(os.chmod, step.path, step.after.mode)


def _remove(store: Store, step: Edit) -> None:
    with _writable_parent(step.path):
        if not is_folder(step.before):
            _require(store, step.path, step.before)
            os.unlink(step.path)
        elif step.after or not os.listdir(step.path):  # a cache that we do not follow may be in it
            os.rmdir(step.path)


def _make_folder(step: Edit) -> None:
    assert step.after
    with _writable_parent(step.path):
        if os.path.lexists(step.path) and is_special(os.lstat(step.path)):
            os.unlink(step.path)
        if os.path.islink(step.path) or not os.path.isdir(step.path):
            os.mkdir(step.path, step.after.mode | 0o700)
        os.chmod(step.path, step.after.mode | 0o700)  # its own mode comes last


def _move(store: Store, source: Edit, target: str) -> None:
    with _writable_parent(target), _writable_parent(source.path):
        _require(store, target, None)
        os.rename(source.path, target)


def _write(store: Store, step: Edit) -> None:
    path, now, target, _ = step
    assert target
    now = None if is_folder(now) else now
    with _writable_parent(path):
        if now and now.kind == target.kind == "file" and now.content == target.content:
            _require_unchanged(store, path, now)
            os.chmod(path, target.mode)
            return
        draft = f"{os.path.dirname(path)}/{scope.DRAFT}"
        try:
            _fill(store, draft, target)
            if os.geteuid() == 0:
                owner = os.lstat(path if now else os.path.dirname(path))
                os.lchown(draft, owner.st_uid, owner.st_gid)
            if target.kind == "file":
                os.chmod(draft, target.mode)
            _require(store, path, now)
            os.replace(draft, path)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft)


def _fill(store: Store, draft: str, version: Version) -> None:
    pieces = contents.pieces(store, version.content)
    if version.kind == "link":
        os.symlink(b"".join(pieces), draft)
        return
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
        stream.writelines(pieces)


def _require(store: Store, path: str, version: Version | None) -> None:
    """Only what is saved may be replaced."""
    _require_unchanged(store, path, version)
    if version and contents.size_of(store, version.content) is None:
        raise contents.Damaged


def _require_unchanged(store: Store, path: str, version: Version | None) -> None:
    if not known.is_on_disk(store, path, version):
        raise OSError(0, "it changed after the plan was made")


@contextmanager
def _writable_parent(path: str) -> Iterator[None]:
    folder = os.path.dirname(path)
    if os.path.realpath(folder) != folder:
        raise OSError(0, "a link has taken the place of its folder")
    os.makedirs(folder, exist_ok=True)
    if os.access(folder, os.W_OK | os.X_OK):
        yield
        return
    mode = stat.S_IMODE(os.stat(folder).st_mode)
    os.chmod(folder, mode | 0o700)
    try:
        yield
    finally:
        os.chmod(folder, mode)
