"""Chores that are too long or too heavy for the process that answers hooks, one to a run."""

import contextlib
import os
import sys
from collections.abc import Callable

from filelock import FileLock, Timeout

from ledger_gate.audit import trail
from ledger_gate.base import faults
from ledger_gate.base.paths import state_folder
from ledger_gate.base.processes import start_detached
from ledger_gate.config.settings import config
from ledger_gate.config.shared import team_folder
from ledger_gate.daemon import remasking
from ledger_gate.store import local
from ledger_gate.store.database import Database


def _send_otlp(database: Database) -> None:
    from ledger_gate.audit.otlp import send_due

    if settings := config().evidence.otlp:
        send_due(database, settings)


def _tend_experiment(database: Database) -> None:
    from ledger_gate.experiment.lifecycle import tend

    tend(database)


def _sync_team(_database: Database) -> None:
    from ledger_gate.team.laptop.background import stay_in_touch

    stay_in_touch()


_JOBS: dict[str, Callable[[Database], None]] = {
    "audit": trail.catch_up,
    "remask": remasking.remask,
    "otlp": _send_otlp,
    "experiment": _tend_experiment,
    "team": _sync_team,
}


def start(job: str) -> None:
    """Run the job in a process of its own, unless one is at it already."""
    with contextlib.suppress(Timeout):
        _lock(job).acquire(timeout=0).lock.release()
        start_detached(__name__, job)


def wake_team_sync() -> None:
    if team_folder().exists():
        start("team")


def report_failure(error: Exception) -> None:
    # Hooks meet the same storage trouble, and report it with its cause.
    if not isinstance(error, OSError) and not local.is_storage_failure(error):
        faults.report_bug("upkeep", error)


def _lock(job: str) -> FileLock:
    return FileLock(state_folder("locks") / f"worker-{job}", mode=0o600)


def _run(job: str) -> None:
    try:
        with _lock(job).acquire(timeout=0.2):
            os.nice(10)
            _JOBS[job](local.database())
    except Exception as error:
        report_failure(error)


if __name__ == "__main__":
    _run(sys.argv[1])
