"""Upkeep that the daemon does in the background, on a connection that no hook waits for."""

import time
from collections.abc import Callable
from typing import NoReturn

from ledger_gate.evidence import faults, preflight_log, retention
from ledger_gate.policy.config import config
from ledger_gate.store import local
from ledger_gate.store.sqlite import SqliteDatabase

Chore = Callable[[SqliteDatabase], object]

# Each with the seconds between its runs.
CHORES: tuple[tuple[Chore, float], ...] = (
    (lambda _: local.merge_spare(), 1),
    (preflight_log.take_in, 2),
    (lambda database: retention.prune(database, config().evidence.retention_days), 3600),
)


def do_chores() -> NoReturn:
    due = [0.0] * len(CHORES)
    database: SqliteDatabase | None = None
    while True:
        for number, (chore, interval) in enumerate(CHORES):
            if time.monotonic() < due[number]:
                continue
            try:
                if database is None or database.was_replaced:
                    database = local.open_database()
                chore(database)
            except Exception as error:
                # Hooks meet the same storage trouble, and report it with its cause.
                if not isinstance(error, OSError) and not local.is_storage_failure(error):
                    faults.report_bug("upkeep", error)
            due[number] = time.monotonic() + interval
        time.sleep(0.5)
