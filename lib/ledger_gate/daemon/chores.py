"""Upkeep that the daemon does in the background, on a connection that no hook waits for."""

import time
from collections.abc import Callable
from typing import NoReturn

from ledger_gate import experiment
from ledger_gate.activity import rollup
from ledger_gate.audit import otlp_progress, trail
from ledger_gate.base.paths import folders
from ledger_gate.config.settings import config
from ledger_gate.core import jobs
from ledger_gate.daemon import remasking, retention
from ledger_gate.store import local, older_records, preflight_log
from ledger_gate.store.sqlite import SqliteDatabase
from ledger_gate.verify.table import remove_leftover_baselines
from ledger_gate.workspace import upkeep

# A chore may return the seconds until its next run, in place of the usual ones.
Chore = Callable[[SqliteDatabase], float | None]

_TICK_SECONDS = 0.4
_ROLLED_AT_ONCE = 256  # few enough that no hook notices the lock


def _write_audit(database: SqliteDatabase) -> float | None:
    due = trail.rows_due(database)
    if due > trail.BATCH:
        jobs.start("audit")
        return 2
    if due > 0:
        trail.catch_up(database, most_batches=1)
    return None


def _send_otlp(database: SqliteDatabase) -> float | None:
    settings = config().evidence.otlp
    if settings is None:
        otlp_progress.forget()
    elif otlp_progress.is_due(database, settings):
        jobs.start("otlp")
        return settings.interval_seconds
    return None


def _tend_experiment(_database: SqliteDatabase) -> None:
    if experiment.may_be_running():
        jobs.start("experiment")


def _remask(database: SqliteDatabase) -> None:
    if remasking.is_due(database):
        jobs.start("remask")


def _roll_up(database: SqliteDatabase) -> float | None:
    return 1 if rollup.step(database, _ROLLED_AT_ONCE) else None


# Each with the seconds between its runs.
CHORES: tuple[tuple[Chore, float], ...] = (
    (lambda _: remove_leftover_baselines(), 600),
    (older_records.take_over, 1),
    (preflight_log.take_in, 0),
    (_remask, 60),
    (_write_audit, 0),
    (_send_otlp, 1),
    (_tend_experiment, 600),
    (lambda _: jobs.wake_team_sync(), 5),
    (lambda database: retention.prune(database, config().evidence), 3600),
    (lambda _: upkeep.between_calls(), 0),
    (lambda _: jobs.start("undo") if upkeep.is_due() else None, 30),
    (_roll_up, 10),
    (rollup.prune, 3600),
)


def do_chores() -> NoReturn:
    due = [0.0] * len(CHORES)
    database: SqliteDatabase | None = None
    while True:
        for number, (chore, interval) in enumerate(CHORES):
            if time.monotonic() < due[number]:
                continue
            asked = None
            try:
                if database is None or database.was_replaced:
                    database = local.open_database()
                asked = chore(database)
            except Exception as error:
                jobs.report_failure(error)
            due[number] = time.monotonic() + (asked or interval)
        time.sleep(_TICK_SECONDS)


def wind_up() -> None:
    """Write the audit lines that are due, in a process that is about to end."""
    if not folders().state.exists():  # it was deleted, and must not come back
        return
    try:
        database = local.database()
        preflight_log.take_in(database)
        trail.catch_up(database, most_batches=1, wait_seconds=0.3)
    except Exception as error:
        jobs.report_failure(error)
