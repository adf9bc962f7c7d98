"""Forgetting what is older than the user keeps."""

import contextlib
import os
import time

from ledger_gate.audit import trail
from ledger_gate.base.paths import folders
from ledger_gate.config.evidence import EvidenceSettings
from ledger_gate.store import trust
from ledger_gate.store.database import Database
from ledger_gate.store.position import id_reached

_DAY = 86_400
_BATCH = 100  # small enough that no hook notices the lock
_BATCHES_AT_ONCE = 30  # then the other chores get their turn
_LARGEST_LOG = 16 * 1024 * 1024
_EXPIRED = (
    "gate_keys WHERE updated_at < :before",
    "check_runs WHERE at < :before",
    "session_edits WHERE at < :before",
    "edited_tests WHERE at < :before",
    "agent_turns WHERE at < :before",
    "failing_commands WHERE at < :before",
    "caller_checks WHERE at < :before",
    "scheduled_prompts WHERE at < :before",
    "advice_told WHERE at < :before",
    "replay_sample WHERE at < :before",
    "replay_attempts WHERE passed IS NULL AND at < :before",  # a judged one holds no text
)


def prune(database: Database, settings: EvidenceSettings) -> float | None:
    """Returns the seconds until it should run again, if it had to leave old rows behind."""
    before = time.time() - settings.retention_days * _DAY
    is_done = _prune_journal(database, before)
    for rows in _EXPIRED:
        database.run(f"DELETE FROM {rows}", {"before": before})
    with contextlib.suppress(OSError):
        trail.drop_old_files(settings.audit_days)
    _prune_files(settings.retention_days, before)
    return None if is_done else 1


def _prune_journal(database: Database, before: float) -> bool:
    # Rows that have no audit line yet stay. So does the last that has, as the trail's position.
    audited = id_reached(database, trail.read_head().position)
    for _ in range(_BATCHES_AT_ONCE):
        old = database.rows(
            "SELECT id FROM decisions WHERE at < :before ORDER BY at LIMIT :batch",
            {"before": before, "batch": _BATCH},
        )
        ids = [str(row["id"]) for row in old if row["id"] < audited]
        if not ids:
            return all(row["id"] <= audited for row in old)
        database.run(f"DELETE FROM decisions WHERE id IN ({', '.join(ids)})")
        time.sleep(0.005)
    return False


def _prune_files(days: int, before: float) -> None:
    state = folders().state
    with contextlib.suppress(OSError):
        trust.forget_pending(days * _DAY)
        for path in state.glob("*.corrupt-*"):
            if path.stat().st_mtime < before:
                path.unlink()
        for path in state.glob("spool/*"):
            if _is_abandoned(path.name):
                path.unlink(missing_ok=True)
        if (state / "bypass.log").stat().st_size > _LARGEST_LOG:
            os.replace(state / "bypass.log", state / "bypass.log.1")


def _is_abandoned(call_id: str) -> bool:
    """Whether a payload's preflight, whose pid is in its name, has ended. A clock can jump."""
    try:
        os.kill(int(call_id.split("-")[1]), 0)
    except (OSError, IndexError, ValueError, OverflowError):
        return True
    return False
