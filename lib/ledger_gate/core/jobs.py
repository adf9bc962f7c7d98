"""Starting a background job by its name. Each runs in a process of its own, one at a time."""

import contextlib
from typing import TYPE_CHECKING, Literal

from ledger_gate.base import faults
from ledger_gate.base.paths import state_folder
from ledger_gate.base.processes import start_detached
from ledger_gate.config.shared import team_folder
from ledger_gate.store.local import is_storage_failure

if TYPE_CHECKING:
    from filelock import FileLock

Job = Literal["audit", "remask", "otlp", "experiment", "team", "undo"]


def start(job: Job) -> None:
    """Does nothing if the job is running already."""
    with contextlib.suppress(TimeoutError):
        lock(job).acquire(timeout=0).lock.release()
        start_detached("ledger_gate.daemon.jobs", job)


def wake_team_sync() -> None:
    if team_folder().exists():
        start("team")


def lock(job: str) -> "FileLock":
    from filelock import FileLock  # hooks import this module, and seldom start a job

    return FileLock(state_folder("locks") / f"worker-{job}", mode=0o600)


def report_failure(error: Exception) -> None:
    # Hooks meet the same storage trouble, and report it with its cause.
    if not isinstance(error, OSError) and not is_storage_failure(error):
        faults.report_bug("upkeep", error)
