"""Forgetting what is older than the user keeps."""

import contextlib
import os
import time

from ledger_gate import trust
from ledger_gate.paths import folders
from ledger_gate.store.database import Database

_DAY = 86_400
_BATCH = 500  # small enough that no hook notices the lock
_LARGEST_LOG = 16 * 1024 * 1024


def prune(database: Database, days: int) -> None:
    before = time.time() - days * _DAY
    # The newest row stays, so that ids keep rising and a reader's position stays valid.
    while database.run(
        "DELETE FROM decisions WHERE id IN (SELECT id FROM decisions WHERE at < :before "
        "AND id < (SELECT max(id) FROM decisions) LIMIT :batch)",
        {"before": before, "batch": _BATCH},
    ):
        time.sleep(0.01)
    database.run("DELETE FROM gate_keys WHERE updated_at < :before", {"before": before})
    state = folders().state
    with contextlib.suppress(OSError):
        trust.forget_pending(days * _DAY)
        for pattern, oldest in (("*.corrupt-*", before), ("spool/*", time.time() - 3600)):
            for path in state.glob(pattern):
                if path.stat().st_mtime < oldest:
                    path.unlink()
        if (state / "bypass.log").stat().st_size > _LARGEST_LOG:
            os.replace(state / "bypass.log", state / "bypass.log.1")
