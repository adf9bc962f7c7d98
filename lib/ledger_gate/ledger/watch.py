"""Knows that nothing in a tree has changed, without a look at each file.

Every file is watched itself, because its folder hears nothing of a write through another hard link.
"""

import select
from collections.abc import Mapping
from contextlib import suppress

from ledger_gate.base import inotify
from ledger_gate.base.files import still_hold

_SHARE_OF_WATCHES = 20  # editors and the user's other sessions need them too


class Watch:
    """Raises OSError, here or in `follow`, if the tree cannot be watched whole."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._inotify = inotify.Inotify()
        self._mounts = inotify.MOUNTS.open("rb")
        self._mount_changes = select.poll()
        self._mount_changes.register(self._mounts, select.POLLPRI)
        self._watched: Mapping[str, object] = {}
        self._unwatched: Mapping[str, object] = {}
        self._is_quiet = False

    def is_quiet(self) -> bool:
        """Whether all is as `follow` was told. If not, look at everything and call that again."""
        if self._mount_changes.poll(0):
            self._watched, self._is_quiet = {}, False
        if list(self._inotify.events()) or not still_hold(self._unwatched.items()):
            self._is_quiet = False
        return self._is_quiet

    def follow(self, watched: Mapping[str, object], unwatched: Mapping[str, object]) -> None:
        """Takes paths with the signatures that they had just now."""
        if len(watched) > self._inotify.users_limit // _SHARE_OF_WATCHES:
            raise OSError("too many files to watch")
        if not inotify.sees_writes(self._root, with_mounts_inside=True):
            raise OSError("files may change without an event")
        new = {path: seen for path, seen in watched.items() if self._watched.get(path) != seen}
        with suppress(FileNotFoundError, NotADirectoryError):
            for path in new:
                self._inotify.add(path)
            # A change between the look and the watch has made no event.
            if still_hold(new.items()):
                self._watched, self._unwatched, self._is_quiet = watched, unwatched, True

    def close(self) -> None:
        self._inotify.close()
        self._mounts.close()
