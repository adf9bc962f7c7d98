"""What the kernel says has changed, which spares the daemon a look at every file.

Wherever it could miss something that has happened, the answer is to look at everything.
"""

import errno
import os
from contextlib import suppress

from ledger_gate.base import inotify
from ledger_gate.base.projects import is_within

_MOST_TOUCHED = 20_000
# Databases are often written through memory, which makes no event until they are closed.
_MAPPED = (".db", ".sqlite", ".sqlite3", ".mdb", ".duckdb", "-shm", "-wal")


class Watcher:
    """Its caller holds the store's lock."""

    def __init__(self) -> None:
        self._inotify = inotify.Inotify()
        self._most = self._inotify.users_limit // 4  # editors need watches too
        self._folders: dict[int, str] = {}
        self._touched: set[str] = set()
        self.silent: set[str] = set()  # files that can change without an event
        self._covered: dict[str, object] = {}
        self._is_local: dict[int, bool] = {}
        self.unfinished: set[str] = set()  # roots that a scan had no time for
        self.misses = 0  # folders that could not be watched

    def watch(self, folder: str, found: os.stat_result) -> None:
        """Call before listing it."""
        if len(self._folders) >= self._most or not self._sees_writes_to(found.st_dev, folder):
            self.misses += 1
            return
        try:
            self._folders[self._inotify.add(folder, inotify.ONLY_FOLDER | inotify.NO_LINK)] = folder
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.ENOENT):  # its parent reports those
                self.misses += 1

    def note_file(self, path: str, found: os.stat_result) -> None:
        if path.endswith(_MAPPED) or (found.st_nlink > 1 and "/objects/" not in path):
            self.silent.add(path)

    def cover(self, root: str, identity: object, but_for: list[str]) -> None:
        """All under `root` is watched and up to date in the store, but for these folders."""
        self._covered[root] = identity
        self._touched.update(but_for)
        if but_for:
            self.unfinished.add(root)

    def forget(self) -> None:
        self._covered.clear()
        self._touched.clear()

    def take(self, root: str, identity: object) -> set[str] | None:
        """What may have changed under `root`, or None for anything. Then call `cover` again."""
        self._read_queue()
        self.unfinished.discard(root)
        taken = {path for path in self._touched | self.silent if is_within(path, root)}
        self._touched -= taken
        self.silent -= taken
        if self._covered.pop(root, None) == identity:
            return taken
        # The scan that follows may not reach a project that lies in a left-out folder.
        self._covered = {r: kept for r, kept in self._covered.items() if not is_within(r, root)}
        return None

    def _read_queue(self) -> None:
        for number, mask, name in self._inotify.events():
            if mask & (inotify.OVERFLOW | inotify.UNMOUNT) or len(self._touched) > _MOST_TOUCHED:
                self.forget()
            if folder := self._folders.get(number):
                self._touched.add(f"{folder}/{name}" if name else folder)
            if mask & inotify.IGNORED:
                self._folders.pop(number, None)

    def _sees_writes_to(self, device: int, folder: str) -> bool:
        if device not in self._is_local:
            self._is_local[device] = inotify.sees_writes(folder)
        return self._is_local[device]


current: Watcher | None = None


def start() -> None:
    """For a process that stays."""
    global current
    if current is None:
        with suppress(OSError):
            current = Watcher()
