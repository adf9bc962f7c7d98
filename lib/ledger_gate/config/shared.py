"""A file of which the user's team may have a copy too. The team's has the last word."""

import contextlib
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from msgspec.structs import replace

from ledger_gate.base import faults
from ledger_gate.base.files import Json, Signature, signature, write_atomically
from ledger_gate.base.paths import folders
from ledger_gate.config.snapshot import Document, InvalidDocument, Snapshot

T = TypeVar("T")


def team_folder() -> Path:
    """Holds all that a laptop has from its team, and exists only while it is enrolled."""
    return folders().state / "team"


class SharedDocument(Document[T]):
    """`merge(team, own)` gives the value in force. Edits and revisions concern the user's file."""

    def __init__(
        self,
        name: str,
        model: type[T],
        starter: Callable[[], Json],
        validate: Callable[[T], object] | None = None,
        on_change: Callable[[T], object] | None = None,
        merge: Callable[[T, T], T] = lambda _team, own: own,
    ) -> None:
        def announce(own: T) -> None:
            if on_change:
                team = self.of_team()
                on_change(merge(team.value, own) if team else own)

        super().__init__(name, model, starter, validate, announce)
        self._announce, self._merge = announce, merge
        self._team_copy = _TeamCopy(self)
        self._merged: tuple[Snapshot[T], Snapshot[T], Snapshot[T]] | None = None

    def own(self) -> Snapshot[T]:
        """The user's file alone."""
        return super().current()

    def current(self) -> Snapshot[T]:
        own, team, held = self.own(), self.of_team(), self._merged
        if team is None:
            return own
        if not (held and held[0] is team and held[1] is own):
            held = self._merged = team, own, replace(own, value=self._merge(team.value, own.value))
        return held[2]

    def of_team(self) -> Snapshot[T] | None:
        """The last good copy from the team's server."""
        return self._team_copy.current()

    def adopt(self, data: bytes | None) -> None:
        """Put the team's copy in force if it is valid; None removes it."""
        if data is not None:
            self.parse(data, f"the team's {self.name}")
        self._team_copy.write(data)
        self._announce(self.own().value)


class _TeamCopy(Generic[T]):
    """The team's file, kept twice so that damage to either shows and drops no rule."""

    def __init__(self, document: Document[T]) -> None:
        self._document, self._fault = document, f"team-{document.name}"
        self._seen: list[Signature | None] = []
        self._held: Snapshot[T] | None = None
        self._loading = threading.Lock()

    def current(self) -> Snapshot[T] | None:
        if not os.access(f"{folders().state}/team", os.F_OK):
            return None
        with self._loading:
            if (seen := list(map(signature, self._paths()))) != self._seen:
                self._held, self._seen = self._load() if any(seen) else None, seen
            return self._held

    def write(self, data: bytes | None) -> None:
        for path in map(Path, self._paths()):
            if data is None:
                path.unlink(missing_ok=True)
            else:
                write_atomically(path, data)
        faults.clear(self._fault)

    def _paths(self) -> tuple[str, str]:
        """The spare comes first: it is written first, and believed where the two differ."""
        folder, name = f"{folders().state}/team", self._document.name
        return f"{folder}/last-good/{name}", f"{folder}/{name}"

    def _load(self) -> Snapshot[T] | None:
        spare, copy = map(_contents, self._paths())
        good = self._parsed(spare) or self._parsed(copy)
        if good and spare in (None, copy):
            faults.clear(self._fault)
            return good
        error = f"the copy of the team's {self._document.name} in {team_folder()} is damaged"
        good = good or self._held
        state = "the last good copy is in force" if good else "it is not in force"
        faults.report(self._fault, f"{error}; {state}. `ledger-gate team sync` fetches it again")
        return good and replace(good, error=error)

    def _parsed(self, data: bytes | None) -> Snapshot[T] | None:
        with contextlib.suppress(InvalidDocument):
            if data is not None:
                return Snapshot(self._document.parse(data), data)
        return None


def _contents(path: str) -> bytes | None:
    try:
        return Path(path).read_bytes()
    except OSError:
        return None
