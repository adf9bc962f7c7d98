"""What a laptop remembers of its team."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import state_folder
from ledger_gate.config.shared import team_folder
from ledger_gate.team.laptop.spool import Spool

FAULT = "team"


class Server(Struct, frozen=True):
    """The background process has none of the shell's variables, so `join` keeps these."""

    url: str
    token: str
    ca_file: str | None = None
    proxy: str | None = None


class Membership(Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    server: Server
    laptop: str
    spool: Spool
    joined_at: float = 0
    developer: str = ""
    team: str = ""
    server_version: str = ""
    synced_at: float | None = None
    trouble: str = ""  # why the last try failed
    clock_error: float = 0
    refused: list[str] = []  # the team's files that this version could not read
    experiment_id: str = ""
    outcomes_digest: str = ""

    @property
    def who(self) -> str:
        return f"{self.developer} of {self.team}" if self.team else self.developer


def load() -> Membership | None:
    try:
        return msgspec.json.decode(_file().read_bytes(), type=Membership)
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise UserError(
            f"{_file()} is damaged ({error}). Run `ledger-gate leave`, then join again."
        ) from None


def require() -> Membership:
    if found := load():
        return found
    raise UserError("this laptop is in no team. `ledger-gate join URL` enrols it.")


def save(membership: Membership) -> None:
    write_atomically(_file(), msgspec.json.encode(membership))


def lock() -> AbstractContextManager[object]:
    """Held while the team's folder changes, and never while the server is awaited."""
    from filelock import FileLock

    return FileLock(state_folder("locks") / "team", timeout=30, mode=0o600)


def _file() -> Path:
    return team_folder() / "membership.json"
