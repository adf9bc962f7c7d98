"""The records of memberships that have ended.

They belong to the developer and the server that they were made for. They outlast `leave`, and what
that server lacks of them is sent when that developer joins it again, or after it is restored.
"""

import contextlib
from pathlib import Path

import msgspec
from msgspec import Struct

from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import folders
from ledger_gate.team.laptop.membership import Membership
from ledger_gate.team.laptop.spool import Spool
from ledger_gate.team.protocol import Outcomes


class Unsent(Struct, frozen=True, kw_only=True):
    url: str
    developer: str
    laptop: str  # the id of that membership, within which the server drops what it already has
    spool: Spool
    outcomes: Outcomes | None
    settled_with: float | None = None  # the `known_since` under which the server last had it all

    def belongs_to(self, member: Membership) -> bool:
        return (self.url, self.developer) == (member.server.url, member.developer)


def load() -> list[Unsent]:
    found = []
    for path in sorted(_folder().glob("*.json")):
        # Another process may have just sent it. Whose a damaged one is cannot be told.
        with contextlib.suppress(FileNotFoundError, ValueError):
            found.append(msgspec.json.decode(path.read_bytes(), type=Unsent))
    return found


def save(unsent: Unsent) -> None:
    _folder().mkdir(mode=0o700, exist_ok=True)
    write_atomically(_file(unsent), msgspec.json.encode(unsent))


def forget(unsent: Unsent) -> None:
    _file(unsent).unlink(missing_ok=True)


def _folder() -> Path:
    return folders().state / "team-unsent"


def _file(unsent: Unsent) -> Path:
    return _folder() / f"{unsent.laptop}.json"
