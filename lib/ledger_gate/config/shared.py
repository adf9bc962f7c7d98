"""A file of which the user's team may have a copy too. The team's has the last word."""

import contextlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from ledger_gate.base import faults
from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import folders
from ledger_gate.config.snapshot import (
    Document,
    FollowedFile,
    InvalidDocument,
    Snapshot,
    read_file,
    revision_of,
)

T = TypeVar("T")


def team_folder() -> Path:
    """Holds all that a laptop has from its team, and exists only while it is enrolled."""
    return folders().state / "team"


class SharedDocument(Document[T]):
    """`merge(team, own)` gives the value in force. Edits and revisions concern the user's file."""

    merge: Callable[[T, T], T] = lambda _team, own: own
    _merged: tuple[Snapshot[T], Snapshot[T], Snapshot[T]] | None = None

    def own(self) -> Snapshot[T]:
        """The user's file alone."""
        return super().current()

    def current(self) -> Snapshot[T]:
        own, team, held = self.own(), self.of_team(), self._merged
        if team is None:
            return own
        if not (held and held[0] is team and held[1] is own):
            held = self._merged = team, own, replace(own, value=self.merge(team.value, own.value))
        return held[2]

    def of_team(self) -> Snapshot[T] | None:
        """The last good copy from the team's server."""
        is_enrolled = os.access(f"{folders().state}/team", os.F_OK)
        return _team_file(self, folders().state).current() if is_enrolled else None

    def adopt(self, data: bytes | None) -> None:
        """Put the team's copy in force if it is valid; None removes it."""
        file = _team_file(self, folders().state)
        if data is None:
            for path in (file.path, file.last_good, _revision_file(file.path)):
                path.unlink(missing_ok=True)
        else:
            self.parse(data, f"the team's {self.name}")
            # In this order a reader always finds a copy that was sent.
            write_atomically(_revision_file(file.path), revision_of(data).encode())
            write_atomically(file.last_good, data)
            write_atomically(file.path, data)
        faults.clear(file.fault)
        in_force = self.current()
        if self.on_change:
            self.on_change(in_force.value)

    def _in_force(self, own: T) -> T:
        team = self.of_team()
        return self.merge(team.value, own) if team else own


@cache
def _team_file(document: Document[T], state: Path) -> FollowedFile[T]:
    """Only the server changes the team's file, so here an edit counts as damage."""
    path = state / "team" / document.name
    last_good = path.parent / "last-good" / document.name

    def parse(data: bytes, source: Path) -> T:
        value = document.parse(data, source)
        if data != _as_received(document, path, last_good):
            raise InvalidDocument("is not what the team's server sent", source=source)
        return value

    cure = ". `ledger-gate team sync` fetches it again"
    return FollowedFile(path, last_good, parse, f"team-{document.name}", cure=cure)


def _as_received(document: Document[T], path: Path, last_good: Path) -> bytes | None:
    """The copy with the recorded revision. Where that names neither, the older valid one."""
    recorded, copies = b"", []
    with contextlib.suppress(OSError):
        recorded = _revision_file(path).read_bytes()
    for copy in (path, last_good):
        with contextlib.suppress(InvalidDocument, OSError):
            document.parse(data := read_file(copy))
            copies.append((revision_of(data).encode() != recorded, copy.stat().st_mtime_ns, data))
    return min(copies)[2] if copies else None


def _revision_file(path: Path) -> Path:
    return path.with_suffix(".revision")
