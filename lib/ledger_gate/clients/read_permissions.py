"""What a client lets one session read, for tools that read on the agent's behalf."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ledger_gate.base.paths import expand_home


class ReadDenial(NamedTuple):
    folder: str
    pattern: str  # in .gitignore syntax, counted from the folder


class ReadPermissions:
    """Folders are real paths. As it stands, this is a client that has no such settings."""

    def added_folders(self) -> Iterable[str]:
        """Those that the user opened to the session."""
        return ()

    def claimed_folders(self, working_folders: set[str]) -> set[str]:
        """Those that a repository's own settings add, which only the user may do."""
        return set()

    def denials(self, moved_to: set[str]) -> Iterable[ReadDenial]:
        """What would stop a read or ask the user, also if the session is in one of `moved_to`."""
        return ()


def real_folders(listed: Iterable[str], start: str) -> Iterator[str]:
    """Folders as settings list them: absolute, from `~`, or relative to `start`."""
    for folder in listed:
        if "\0" not in folder:
            yield os.path.realpath(os.path.join(start, expand_home(folder)))
