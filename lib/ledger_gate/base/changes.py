"""Changes to the user's files: shown as a diff, made together, and undone together."""

import difflib
import glob
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json, format_json, parse_object, read_object, write_atomically

_LATEST_BACKUPS = 2


class Change(NamedTuple):
    path: Path
    before: bytes | None  # None: no file
    after: bytes | None
    mode: int | None = None
    is_users: bool = False  # the file holds more than our entries, so it is backed up
    revert: "Callable[[Change], Change] | None" = None  # for when it has been written to since

    def diff(self) -> str:
        before, after = (
            (data or b"").decode("utf-8-sig", "replace").splitlines() for data in self[1:3]
        )
        old, new = (os.devnull if data is None else str(self.path) for data in self[1:3])
        # No context lines: these files also hold keys and tokens, and plans get pasted.
        return "\n".join(difflib.unified_diff(before, after, old, new, n=0, lineterm=""))


def read_or_none(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def json_change(path: Path, edit: Callable[[Json], Json]) -> Change:
    """Edit one of the client's files, keeping its indentation and line ends."""
    current = read_object(path)
    before = read_or_none(path)
    indent = re.search(rb"\n([ \t]+)\S", before or b"")
    try:
        if (edited := edit(current)) == current:
            return Change(path, before, before, is_users=True)
        after = format_json(edited, indent[1].decode() if indent else 2)
    except (UserError, ValueError) as error:
        raise UserError(f"{path}: {error}") from None
    if b"\r\n" in (before or b""):
        after = after.replace(b"\n", b"\r\n")
    return Change(path, before, after, is_users=True, revert=_revert_keys)


def check_writable(changes: Sequence[Change]) -> None:
    for change in changes:
        target = Path(os.path.realpath(change.path))
        folder = next(parent for parent in target.parents if parent.exists())
        if change.before != change.after and not os.access(folder, os.W_OK):
            raise UserError(
                f"{change.path} cannot be changed, because {folder} is read-only. Make it "
                "writable. If a tool generates that file, make the change in the tool's source: "
                "install.sh with no option shows what an install adds."
            )


@contextmanager
def made(changes: Sequence[Change]) -> Iterator[None]:
    """Make the changes, and take them all back if that or the block fails."""
    check_writable(changes)
    with ExitStack() as undo:
        for change in changes:
            if change.before == change.after:
                continue
            if change.is_users and change.before is not None:
                _back_up(change.path, change.before)
            undo.callback(_take_back, change)
            _put(change.path, change.after, change.mode)
        yield
        undo.pop_all()


@contextmanager
def linked(link: Path, target: str) -> Iterator[None]:
    """Point `link` at `target`, and back again if the block fails."""
    before = os.readlink(link) if link.is_symlink() else None
    _point(link, target)
    try:
        yield
    except BaseException:
        if before is None:
            link.unlink()
        else:
            _point(link, before)
        raise


def _point(link: Path, target: str) -> None:
    draft = link.with_name(f".{link.name}.link")
    draft.unlink(missing_ok=True)
    draft.symlink_to(target)
    draft.replace(link)


def is_backup(name: str) -> bool:
    return ".ledger-gate-" in name and name.endswith(".bak")


def _back_up(path: Path, data: bytes) -> None:
    backup = path.with_name(f"{path.name}.ledger-gate-{time.strftime('%Y%m%d-%H%M%S')}.bak")
    while backup.exists():  # a second change within the second
        backup = backup.with_suffix(".1.bak")
    write_atomically(backup, data)
    print(f"Backed up {path} to {backup.name}")
    # The first is the file as it was before any install.
    copies = path.parent.glob(f"{glob.escape(path.name)}.ledger-gate-[0-9]*.bak")
    for older in sorted(copies, key=lambda copy: copy.lstat().st_mtime_ns)[1:-_LATEST_BACKUPS]:
        older.unlink()


def _take_back(change: Change) -> None:
    if change.revert and read_or_none(change.path) not in (change.before, change.after):
        _put(change.path, change.revert(change).after, change.mode)
    else:
        _put(change.path, change.before, change.mode)


def _revert_keys(change: Change) -> Change:
    """A running client has written the file since, so only the keys that we changed go back."""
    before, after = (parse_object(data, change.path) for data in (change.before, change.after))
    ours = {key for key in before | after if before.get(key) != after.get(key)}

    def without_our_change(current: Json) -> Json:
        kept = {key: value for key, value in current.items() if key not in ours}
        return kept | {key: before[key] for key in ours if key in before}

    return json_change(change.path, without_our_change)


def _put(path: Path, data: bytes | None, mode: int | None) -> None:
    if data is None:
        path.resolve().unlink(missing_ok=True)
    elif data != read_or_none(path):
        write_atomically(path, data, mode)
