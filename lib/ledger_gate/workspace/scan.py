"""Bringing the store up to date with the disk, and saying what differed.

What is seen for the first time is no edit. A file counts as created only where its folder was
fully listed before, which is why an undo cannot delete what was there all along.
"""

import os
import stat
import time
from collections import deque
from collections.abc import Iterable
from functools import cached_property

from ledger_gate.base.git import run_git
from ledger_gate.config.settings import config
from ledger_gate.workspace import contents, known, pending, scope, watcher
from ledger_gate.workspace.known import Row
from ledger_gate.workspace.store import Store
from ledger_gate.workspace.versions import (
    UNSAVED,
    Edit,
    Version,
    encode,
    is_folder,
    is_special,
    signature_of,
    stand_in,
)

_SHARE_FOR_READING = 0.6
_LEAST_LISTED = 2000  # more names at a time, so that a huge folder is finished in the end
_FEW_FILES = 5000
_CLOCK_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000


class Scan:
    """Runs inside one transaction of the store."""

    def __init__(self, store: Store, seconds: float, seconds_for_first_sight: float) -> None:
        self.store, self.limits = store, config().undo
        self.edits: list[Edit] = []
        self.is_partial = False  # time ran out
        self.has_unread = False
        # Writes through a new hard link or through memory make no event. Where it is cheap, look.
        self.distrusts_watcher = False
        now = time.monotonic()
        self._deadline, self._first_deadline = now + seconds, now + seconds_for_first_sight
        # A file can be read later, but only now can an edit be put down to its call.
        self._reading_deadline = now + seconds * _SHARE_FOR_READING
        self._watcher: watcher.Watcher | None = None
        self._followed: deque[tuple[str, os.stat_result]] = deque()
        self._unlisted: deque[tuple[str, os.stat_result]] = deque()
        self._postponed: list[str] = []
        self._reads_pending = self._only_lists = False
        self._bytes_saved = 0

    def path(self, path: str, was_seen: bool = False) -> None:
        """One file or folder. `was_seen`: if the store lacks it, then it was not there."""
        folder, name = os.path.split(path)
        if scope.is_unseen(path, name):
            return
        self._reads_pending = True
        parent = known.row_at(self.store, folder)
        is_first = not (was_seen or (parent and parent.is_listed))
        row = known.row_at(self.store, path)
        if os.path.realpath(folder) == folder:
            self._visit(path, row, is_first)
        elif row:  # a link has taken the place of a folder above it
            self._remove(path, row)
        self._list_queued()

    def project(self, root: str, since: int, was_seen: bool = False) -> None:
        self._watcher = watching = watcher.current
        self._postponed, self._reads_pending = [], False
        misses = watching.misses if watching else 0
        found = _status(root)
        identity = (self.store.inode, since, found and found.st_ino)
        silent = set(watching.silent) if watching and self.distrusts_watcher else set()
        touched = watching.take(root, identity) if watching else None
        row = known.row_at(self.store, root)
        if touched and self.distrusts_watcher and any(map(_has_other_names, touched - silent)):
            touched = None
        if self.distrusts_watcher and known.count_under(self.store, root, _FEW_FILES) < _FEW_FILES:
            touched = None
        if touched is None or root in touched or row is None:
            if found and stat.S_ISDIR(found.st_mode) and os.path.realpath(root) == root:
                self._folder(root, found, row, is_first=not was_seen)
                if row is None and not was_seen:
                    self._uncommitted_first(root)
                self._list_queued()
            else:
                self.path(root, was_seen)
        else:
            self._touched(touched)
        if watching and watching.misses == misses:
            watching.cover(root, identity, but_for=self._postponed)
        self._watcher = None

    def fill_in(self, path: str) -> bool:
        """List more of a pending folder, if that is possible. Edits are left to a call's scan."""
        row, found = known.row_at(self.store, path), _status(path)
        self._only_lists, self._postponed = True, []
        if row and row.is_pending and found and stat.S_ISDIR(found.st_mode):
            self._list(path, found, is_first=True, only_new=True)
        self._is_late(is_first=True)
        return bool(self._postponed) or known.row_at(self.store, path) != row

    @cached_property
    def _room(self) -> dict[bool, int]:
        return {is_first: pending.room(self.store, is_first) for is_first in (False, True)}

    def _touched(self, paths: Iterable[str]) -> None:
        done = "\0"
        for path in sorted(paths, key=lambda each: each.split("/")):
            folder, name = os.path.split(path)
            if path.startswith(done) or scope.is_unseen(path, name):
                continue
            if (parent := known.row_at(self.store, folder)) and parent.is_listed:
                self._visit(path, known.row_at(self.store, path), is_first=False)
                self._list_queued()
                # A project of its own may lie in a left-out folder.
                if is_folder(known.version_at(self.store, path)):
                    done = f"{path}/"

    def _uncommitted_first(self, root: str) -> None:
        """Should time run out, git still has the rest."""
        options = ("-z", "--modified", "--others", "--exclude-standard")
        if os.access(f"{root}/.git", os.F_OK):
            names = run_git(root, "ls-files", *options, timeout=0.3) or b""
            for name in os.fsdecode(names).split("\0"):
                path = f"{root}/{name}"
                if time.monotonic() > self._first_deadline:
                    return
                if name and not name.endswith("/") and not scope.is_in_dependency(name):
                    self._visit(path, known.row_at(self.store, path), is_first=True)

    def _list_queued(self) -> None:
        while self._followed or self._unlisted:
            is_first = not self._followed
            folder, found = (self._followed or self._unlisted).popleft()
            if not self._is_late(is_first):
                self._list(folder, found, is_first)
                continue
            self._postponed.append(folder)
            if is_first and not self._is_late(is_first=False):
                for path, row in known.rows_under(self.store, folder):
                    if not is_folder(row.version) and not self._is_late(is_first=False):
                        self._visit(path, row, is_first)

    def _list(
        self, folder: str, found: os.stat_result, is_first: bool, only_new: bool = False
    ) -> None:
        if self._watcher:
            self._watcher.watch(folder, found)
        rows = known.rows_in(self.store, folder)
        try:
            names = os.listdir(folder)
        except OSError:  # closed to us for now, so what we knew of it stands
            return
        is_whole, least = True, len(rows) + _LEAST_LISTED
        for number, name in enumerate(sorted(names, key=rows.__contains__, reverse=True)):
            path, row = f"{folder}/{name}", rows.pop(name, None)
            if is_first and number > least and self._is_late(is_first):
                is_whole = False
                break
            if not (scope.is_unseen(path, name) or (row and only_new)):
                self._visit(path, row, is_first)
        for name, row in () if only_new else rows.items():
            self._visit(f"{folder}/{name}", row, is_first, is_listed=False)
        if not is_whole:
            self._postponed.append(folder)
        elif is_first and (own := known.version_at(self.store, folder)):
            known.put(self.store, folder, own)

    def _visit(self, path: str, row: Row | None, is_first: bool, is_listed: bool = True) -> None:
        try:
            # Where names ignore case, the old spelling of a renamed file would still be found.
            found = os.lstat(path) if is_listed else None
        except (FileNotFoundError, NotADirectoryError):
            found = None
        except OSError:
            return
        if found is None or is_special(found):
            if row:
                self._remove(path, row)
        elif not stat.S_ISDIR(found.st_mode):
            if self._watcher:
                self._watcher.note_file(path, found)
            is_due = row is None or (row.is_pending and self._reads_pending)
            if is_due or (row and row.signature != signature_of(found)):
                self._file(path, found, row, is_first and row is None)
        elif row and is_folder(row.version):
            self._folder(path, found, row, is_first)
        elif row is None or row.version != _left_out(found):
            if scope.is_left_out(path):
                self._note(path, row, _left_out(found), is_first)
            else:
                self._folder(path, found, row, is_first)

    def _folder(self, path: str, found: os.stat_result, row: Row | None, is_first: bool) -> None:
        version = Version("folder", stat.S_IMODE(found.st_mode))
        if row and is_folder(row.version):
            is_pending = row.is_pending
        elif row and row.version == _left_out(found):  # a session now works in it
            row, is_first, is_pending = None, True, True
        else:
            is_pending = is_first and row is None
        if row is None or row.version != version:
            self._note(path, row, version, is_first, is_pending=is_pending)
        (self._unlisted if is_pending else self._followed).append((path, found))

    def _file(self, path: str, found: os.stat_result, row: Row | None, is_first: bool) -> None:
        mode, is_pending = stat.S_IMODE(found.st_mode), False
        signature = "" if _may_change_unseen(found) else signature_of(found)
        version = Version("file", mode, stand_in(found))
        if stat.S_ISLNK(found.st_mode):
            try:
                target = os.readlink(os.fsencode(path))
            except OSError:
                return
            version = Version("link", 0, contents.save_bytes(self.store, target))
        elif content := self._content(path, found, row, is_first):
            version = version._replace(content=content)
            if row and row.version.content == stand_in(found):
                row = Row(
                    str(encode(pending.fill_in_history(self.store, path, row.version, content)))
                )
        else:
            is_pending = True
        self._note(path, row, version, is_first, signature, is_pending)

    def _content(
        self, path: str, found: os.stat_result, row: Row | None, is_first: bool
    ) -> str | None:
        was = row.signature.split(":")[1:4] if row and row.version.is_saved else None
        is_same = was == signature_of(found).split(":")[1:4]  # but for its mode and ctime
        size = found.st_size
        fits = self._bytes_saved + size <= self._room[is_first]
        if not (fits and pending.is_within_limit(path, size, self.limits)):
            return None
        deadline = self._first_deadline if is_first else self._reading_deadline
        if time.monotonic() < deadline and not self._only_lists:
            try:
                with contents.open_regular(path) as stream:
                    self._bytes_saved += found.st_size
                    if content := contents.save(self.store, stream, found.st_size, deadline):
                        return content
            except OSError:
                return row.version.content if row and is_same else None  # as after `chmod 0`
        self.has_unread = True
        return None

    def _note(
        self,
        path: str,
        row: Row | None,
        version: Version,
        is_first: bool,
        signature: str = "",
        is_pending: bool = False,
    ) -> None:
        before = row.version if row else None
        if is_folder(before) and not is_folder(version):
            self._remove_under(path)
        known.put(self.store, path, version, signature, is_pending)
        if before != version and (row or not is_first):
            self.edits.append(Edit(path, before, version))

    def _remove(self, path: str, row: Row) -> None:
        if is_folder(row.version):
            self._remove_under(path)
        elif row.version.kind == "left-out":
            known.drop_under(self.store, path)
        known.drop(self.store, path)
        self.edits.append(Edit(path, row.version, None))

    def _remove_under(self, folder: str) -> None:
        left_out: tuple[str, ...] = ()  # files in these were not kept up to date
        for path, row in known.rows_under(self.store, folder):
            if not path.startswith(left_out):
                self.edits.append(Edit(path, row.version, None))
                left_out += (f"{path}/",) if row.version.kind == "left-out" else ()
        known.drop_under(self.store, folder)

    def _is_late(self, is_first: bool) -> bool:
        is_late = time.monotonic() > (self._first_deadline if is_first else self._deadline)
        self.is_partial |= is_late
        return is_late


def _status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None


def _has_other_names(path: str) -> bool:
    found = _status(path)
    return bool(found and stat.S_ISREG(found.st_mode) and found.st_nlink > 1)


def _left_out(found: os.stat_result) -> Version:
    return Version("left-out", 0, f"{UNSAVED}{found.st_ino}")


def _may_change_unseen(found: os.stat_result) -> bool:
    """A second write within one tick of the file system's clock leaves the times as they are."""
    tick = _CLOCK_TICK_NS if found.st_ctime_ns % 1_000_000_000 else _COARSE_TICK_NS
    return abs(time.time_ns() - found.st_ctime_ns) < tick
