"""How far each OTLP signal has been sent. The daemon reads this without loading the SDK."""

import time
from pathlib import Path

import msgspec
from msgspec import Struct

from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import folders
from ledger_gate.config.settings import CONFIG
from ledger_gate.store.database import Database
from ledger_gate.store.position import Position, rows_behind

SIGNALS = ("logs", "metrics")
_LOSS_SHOWN_SECONDS = 86_400


class Loss(Struct):
    at: float
    warning: str


class Progress(Struct):
    positions: dict[str, Position]
    errors: dict[str, str] = {}
    losses: dict[str, Loss] = {}  # each signal's last rejected batch
    format: int = 1

    def warnings(self) -> list[str]:
        since = time.time() - _LOSS_SHOWN_SECONDS
        lost = (loss.warning for loss in self.losses.values() if loss.at > since)
        return [*self.errors.values(), *lost]


def load() -> Progress | None:
    try:
        return msgspec.json.decode(_file().read_bytes(), type=Progress)
    except (FileNotFoundError, ValueError):
        return None


def load_or_begin() -> Progress:
    """Sending begins at the edit that asked for it: the past does not leave the machine."""
    if progress := load():
        return progress
    progress = Progress(dict.fromkeys(SIGNALS, Position(at=CONFIG.path.stat().st_mtime)))
    save(progress)
    return progress


def is_behind(database: Database) -> bool:
    return any(rows_behind(database, each) > 0 for each in load_or_begin().positions.values())


def save(progress: Progress) -> None:
    write_atomically(_file(), msgspec.json.encode(progress))


def forget() -> None:
    _file().unlink(missing_ok=True)


def _file() -> Path:
    return folders().state / "otlp.json"
