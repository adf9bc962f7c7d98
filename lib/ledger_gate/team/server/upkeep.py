"""The server's own chores. Every replica does them, and each is safe to do twice."""

import time

from ledger_gate.activity import rollup
from ledger_gate.config.settings import CONFIG
from ledger_gate.store.database import Database
from ledger_gate.team.server import experiment

_DAY = 86_400
_SECONDS_BETWEEN_RUNS = 600
_BATCH = 20_000


class Upkeep:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._due = 0.0

    def run(self) -> None:
        rollup.catch_up(self._database)
        settings = CONFIG.current()
        # A replica that cannot read the settings must not prune by the default.
        if time.monotonic() < self._due or settings.error:
            return
        if prune(self._database, settings.value.evidence.retention_days):
            self._due = time.monotonic() + _SECONDS_BETWEEN_RUNS
            experiment.tend(self._database)


def prune(database: Database, days: int) -> bool:
    """Delete one batch of what is past retention. Returns whether that was all."""
    old = {"before": time.time() - days * _DAY, "batch": _BATCH}
    deleted = database.run(
        "DELETE FROM decisions WHERE id = ANY (ARRAY (SELECT id FROM decisions WHERE at < :before "
        "ORDER BY at LIMIT :batch FOR UPDATE SKIP LOCKED))",
        old,
    )
    if deleted == _BATCH:
        return False
    rollup.prune(database)
    # A developer's last laptop stays, so that its silence never ages out of sight.
    database.run(
        "DELETE FROM laptops WHERE heard_at < :before AND EXISTS (SELECT 1 FROM laptops AS other "
        "WHERE other.developer = laptops.developer AND other.heard_at > laptops.heard_at)",
        old,
    )
    # Only the latest experiment is ever reported on.
    database.run(
        "DELETE FROM laptop_sessions WHERE experiment_id IN (SELECT id FROM experiments "
        "WHERE ended_at < :before AND started_at < (SELECT max(started_at) FROM experiments))",
        old,
    )
    return True
