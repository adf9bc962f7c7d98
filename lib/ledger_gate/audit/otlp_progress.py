"""How far each OTLP signal has been sent. The daemon reads this without loading the SDK."""

import os
import time
from pathlib import Path

import msgspec
from msgspec import Struct

from ledger_gate.base import faults
from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import folders
from ledger_gate.config.evidence import OtlpSettings
from ledger_gate.config.settings import CONFIG
from ledger_gate.store.database import Database
from ledger_gate.store.position import Position, rows_behind

SIGNALS = ("logs", "metrics")
_FAULT = "otlp"
_LOSS_SHOWN_SECONDS = 86_400


class Loss(Struct):
    at: float
    warning: str


class Progress(Struct):
    positions: dict[str, Position]
    errors: dict[str, str] = {}
    losses: dict[str, Loss] = {}  # each signal's last rejected batch
    stopped: dict[str, str] = {}  # the `settings_stamp` under which each signal was refused
    format: int = 1

    def open_signals(self, stamp: str) -> list[str]:
        return [signal for signal in SIGNALS if self.stopped.get(signal) != stamp]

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


def settings_stamp(settings: OtlpSettings) -> str:
    """It changes when either file is saved, which is also how the user asks for another try."""
    files = CONFIG.path, os.path.expanduser(settings.headers_file or "")
    saved = [os.path.getmtime(file) for file in files if os.path.exists(file)]
    return f"{settings.endpoint} {saved}"


def is_due(database: Database, settings: OtlpSettings) -> bool:
    progress = load_or_begin()
    signals = progress.open_signals(settings_stamp(settings))
    return any(rows_behind(database, progress.positions[signal]) > 0 for signal in signals)


def save(progress: Progress) -> None:
    write_atomically(_file(), msgspec.json.encode(progress))
    # Some collectors take only one of the signals, and that is no fault.
    if len(progress.stopped) == len(SIGNALS):
        faults.report(_FAULT, progress.errors[SIGNALS[0]])
    else:
        faults.clear(_FAULT)


def forget() -> None:
    _file().unlink(missing_ok=True)
    faults.clear(_FAULT)


def _file() -> Path:
    return folders().state / "otlp.json"
