"""A file of which the user's team may have a copy too. The team's has the last word."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from ledger_gate.evidence import faults
from ledger_gate.files import Json, Signature, signature, write_atomically
from ledger_gate.paths import folders
from ledger_gate.policy.snapshot import Document, InvalidDocument, Snapshot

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
        self._team: tuple[Signature, Snapshot[T] | None] | None = None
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
        """The last good copy from the team's server, for the price of one stat."""
        seen, held = signature(f"{folders().state}/team/{self.name}"), self._team
        if seen is None:
            return None
        if not (held and held[0] == seen):
            held = self._team = seen, self._load_team_copy(held[1] if held else None)
        return held[1]

    def adopt(self, data: bytes | None) -> None:
        """Put the team's copy in force if it is valid; None removes it."""
        if data is None:
            (team_folder() / self.name).unlink(missing_ok=True)
        else:
            self.parse(data, f"the team's {self.name}")
            write_atomically(team_folder() / self.name, data)
        faults.clear(f"team-{self.name}")
        self._announce(self.own().value)

    def _load_team_copy(self, last_good: Snapshot[T] | None) -> Snapshot[T] | None:
        path = team_folder() / self.name
        try:
            data = path.read_bytes()
            return Snapshot(self.parse(data, path), data)
        except FileNotFoundError:  # the user has just left
            return None
        except (OSError, InvalidDocument) as error:
            faults.report(f"team-{self.name}", f"{error}; `ledger-gate team sync` fetches it again")
            return last_good and replace(last_good, error=str(error))
