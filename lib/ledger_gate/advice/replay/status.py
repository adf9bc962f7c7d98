"""How the latest run stands, for any process to read."""

from pathlib import Path
from typing import Literal

import msgspec
from filelock import BaseFileLock, FileLock, Timeout

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import state_folder


class AlreadyRunning(UserError):
    code = "already-running"

    def __init__(self) -> None:
        super().__init__("A replay is running already. See `ledger-gate replay status`.")


class Status(msgspec.Struct, rename="camel"):
    """`stopped` ended early by itself or on request; `interrupted` was killed."""

    version: Literal[1] = 1
    state: Literal["idle", "running", "done", "stopped", "interrupted"] = "idle"
    run_id: str = ""
    started_at: float | None = None
    models: list[str] = []
    total: int = 0  # tasks times models
    done: int = 0  # judged, in this run or an earlier one
    errors: int = 0  # left unjudged: refused, cut off, or by a fault
    spent_usd: float = 0
    budget_usd: float = 0
    message: str = ""
    stopping: bool = False  # it was asked to stop, and waits for the calls under way

    def save(self) -> None:
        write_atomically(_path("status.json"), msgspec.json.encode(self))


def run_lock() -> BaseFileLock:
    """Held by the process that runs a replay. The wait outlasts a look by `current_status`."""
    return FileLock(state_folder("locks") / "replay", timeout=1)


def current_status() -> Status:
    status = _saved()
    if status.state != "running":
        return status
    try:
        with run_lock().acquire(timeout=0.05):
            status = _saved()
    except Timeout:
        status.stopping = stop_request(status.run_id).exists()
        return status
    if status.state == "running":
        status.state, status.message = "interrupted", "its process ended"
    return status


def stop_request(run_id: str) -> Path:
    return _path(f"stop-{run_id}")


def abandon_request(run_id: str) -> Path:
    return _path(f"abandon-{run_id}")


def _saved() -> Status:
    try:
        return msgspec.json.decode(_path("status.json").read_bytes(), type=Status)
    except (FileNotFoundError, msgspec.DecodeError):
        return Status()


def _path(name: str) -> Path:
    return state_folder("replay") / name
