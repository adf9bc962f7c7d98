"""A file of which the user's team may have a copy too. The team's has the last word."""

import contextlib
import os
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from ledger_gate.base import faults
from ledger_gate.base.files import Signature, signature, write_atomically
from ledger_gate.base.paths import folders
from ledger_gate.config.snapshot import Document, FollowedFile, InvalidDocument, Snapshot, read_file

T = TypeVar("T")

_GZIP = zlib.MAX_WBITS + 16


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
            for path in (file.sealed, file.path, file.last_good):
                path.unlink(missing_ok=True)
        else:
            self.parse(data, f"the team's {self.name}")
            # In this order a reader always finds a copy that was sent.
            file.seal(data)
            write_atomically(file.last_good, data)
            write_atomically(file.path, data)
        faults.clear(file.fault)
        in_force = self.current()
        if self.on_change:
            self.on_change(in_force.value)

    def confirm(self) -> None:
        """The server has the copy in force. The first release, or damage, left it unsealed."""
        file = _team_file(self, folders().state)
        if (copy := self.of_team()) and not copy.error and not file.unseal():
            file.seal(copy.data)

    def _in_force(self, own: T) -> T:
        team = self.of_team()
        return self.merge(team.value, own) if team else own


class _TeamFile(FollowedFile[T]):
    """Only the server changes the team's file, so here an edit counts as damage.

    What the server sent is also kept in gzip, whose checksum no edit of the text survives.
    """

    def __init__(self, document: Document[T], folder: Path) -> None:
        name, self._document = document.name, document
        self.sealed = folder / "sealed" / f"{name}.gz"
        super().__init__(
            folder / name,
            folder / "last-good" / name,
            self._parse_unless_edited,
            f"team-{name}",
            default=self.unseal,
            cure=". `ledger-gate team sync` fetches it again",
        )

    def seal(self, data: bytes) -> None:
        write_atomically(self.sealed, zlib.compress(data, wbits=_GZIP))

    def unseal(self) -> bytes | None:
        """None if it is missing or damaged, or if only a later version can read it."""
        with contextlib.suppress(InvalidDocument, OSError, zlib.error):
            self._document.parse(data := zlib.decompress(self.sealed.read_bytes(), _GZIP))
            return data
        return None

    def _signature(self) -> Signature | None:
        return super()._signature() or signature(self.sealed)

    def _parse_unless_edited(self, data: bytes, source: Path) -> T:
        value = self._document.parse(data, source)
        if data != (self.unseal() or self._older_valid_copy()):
            raise InvalidDocument("is not what the team's server sent", source=source)
        return value

    def _older_valid_copy(self) -> bytes | None:
        copies = []
        for copy in (self.path, self.last_good):
            with contextlib.suppress(InvalidDocument, OSError):
                self._document.parse(data := read_file(copy))
                copies.append((copy.stat().st_mtime_ns, data))
        return min(copies)[1] if copies else None


@cache
def _team_file(document: Document[T], state: Path) -> _TeamFile[T]:
    return _TeamFile(document, state / "team")
