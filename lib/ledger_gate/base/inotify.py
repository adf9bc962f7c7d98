"""Linux's inotify. The kernel queues an event before the write that causes it returns."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ledger_gate.base.projects import is_within

OVERFLOW, UNMOUNT, IGNORED = 0x4000, 0x2000, 0x8000
ONLY_FOLDER, NO_LINK = 0x1000000, 0x2000000
MOUNTS = Path("/proc/self/mounts")

# MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE, DELETE_SELF and MOVE_SELF.
_CHANGES = 0xFCE
_HEADER = struct.Struct("iIII")
# Others, such as NFS and a virtual machine's shared folders, change without the kernel's knowing.
_LOCAL = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"}


class Event(NamedTuple):
    watch: int
    mask: int
    name: str  # empty if it concerns what is watched, and not something inside it


class Inotify:
    """Raises OSError on other systems, and if the user has too many already."""

    def __init__(self) -> None:
        if sys.platform != "linux":
            raise OSError("only Linux has inotify")
        self.users_limit = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text())
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._queue: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._queue < 0:
            raise OSError(ctypes.get_errno(), "inotify")

    def add(self, path: str, flags: int = 0) -> int:
        """Watches a file or a folder for changes, and gives the watch's number."""
        number: int = self._libc.inotify_add_watch(self._queue, os.fsencode(path), _CHANGES | flags)
        if number < 0:
            raise OSError(ctypes.get_errno(), "inotify", path)
        return number

    def events(self) -> Iterator[Event]:
        """Takes those that are waiting."""
        while True:
            try:
                data = os.read(self._queue, 1 << 16)
            except BlockingIOError:
                return
            offset = 0
            while offset < len(data):
                number, mask, _, length = _HEADER.unpack_from(data, offset)
                offset += _HEADER.size + length
                yield Event(number, mask, os.fsdecode(data[offset - length : offset].rstrip(b"\0")))

    def close(self) -> None:
        os.close(self._queue)


def sees_writes(folder: str, *, with_mounts_inside: bool = False) -> bool:
    """Whether every change on the folder's file system passes through this kernel."""
    lines = map(str.split, os.fsdecode(MOUNTS.read_bytes()).split("\n"))
    kinds = {words[1].replace("\\040", " "): words[2] for words in lines if len(words) > 2}
    own = max((mount for mount in kinds if is_within(folder, mount)), key=len, default="")
    inside = [mount for mount in kinds if with_mounts_inside and is_within(mount, folder)]
    return all(kinds.get(mount) in _LOCAL for mount in (own, *inside))
