"""Linux's inotify, which spares the daemon a look at every file.

The kernel queues an event before the write returns, so reading the queue misses nothing that has
happened. Wherever that does not hold, the answer is to look at everything.
"""

import ctypes
import errno
import os
import struct
import sys
from pathlib import Path

from ledger_gate.base.projects import is_within

# MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE, DELETE_SELF and MOVE_SELF.
_EVENTS = 0xFCE
_OVERFLOW, _UNMOUNT, _IGNORED = 0x4000, 0x2000, 0x8000
_ONLY_FOLDER, _NO_LINK = 0x1000000, 0x2000000
_HEADER = struct.Struct("iIII")
# Others, such as NFS and a virtual machine's shared folders, change without the kernel's knowing.
_LOCAL = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"}
_MOST_TOUCHED = 20_000
# Databases are often written through memory, which makes no event until they are closed.
_MAPPED = (".db", ".sqlite", ".sqlite3", ".mdb", ".duckdb", "-shm", "-wal")


class Watcher:
    """Its caller holds the store's lock."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        # Editors need watches too.
        self._most = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text()) // 4
        self._queue = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._queue < 0:
            raise OSError(ctypes.get_errno(), "inotify")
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
        flags = _EVENTS | _ONLY_FOLDER | _NO_LINK
        number = self._libc.inotify_add_watch(self._queue, os.fsencode(folder), flags)
        if number >= 0:
            self._folders[number] = folder
        elif ctypes.get_errno() not in (errno.EACCES, errno.ENOENT):  # its parent reports those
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
        while True:
            try:
                data = os.read(self._queue, 1 << 16)
            except BlockingIOError:
                return
            offset = 0
            while offset < len(data):
                number, mask, _, length = _HEADER.unpack_from(data, offset)
                offset += _HEADER.size + length
                name = os.fsdecode(data[offset - length : offset].rstrip(b"\0"))
                if mask & (_OVERFLOW | _UNMOUNT) or len(self._touched) > _MOST_TOUCHED:
                    self.forget()
                if folder := self._folders.get(number):
                    self._touched.add(f"{folder}/{name}" if name else folder)
                if mask & _IGNORED:
                    self._folders.pop(number, None)

    def _sees_writes_to(self, device: int, folder: str) -> bool:
        if device not in self._is_local:
            lines = os.fsdecode(Path("/proc/self/mounts").read_bytes()).split("\n")
            kinds = {w[1].replace("\\040", " "): w[2] for w in map(str.split, lines) if len(w) > 2}
            mount = max((each for each in kinds if is_within(folder, each)), key=len, default="")
            self._is_local[device] = kinds.get(mount) in _LOCAL
        return self._is_local[device]


current: Watcher | None = None


def start() -> None:
    """For a process that stays."""
    global current
    if current is None and sys.platform == "linux":
        try:
            current = Watcher()
        except OSError:
            return
