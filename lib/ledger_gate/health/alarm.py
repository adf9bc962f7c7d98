"""Telling someone that the gate is dead or degraded, by ways that need no hook."""

import time
from collections.abc import Callable

from ledger_gate.base import faults
from ledger_gate.base.paths import folders
from ledger_gate.core import jobs
from ledger_gate.health.status import Status, health
from ledger_gate.store.local import is_storage_failure

_REUSED_SECONDS = 2  # so that a burst of queries looks once
_latest: tuple[float, str | None] = (0.0, None)


def warning(reload_documents: Callable[[], None]) -> str | None:
    """A line to add to one of the ledger's answers, or None when all is well. It never raises."""
    global _latest
    if time.monotonic() >= _latest[0]:
        _latest = time.monotonic() + _REUSED_SECONDS, _fresh_warning(reload_documents)
    return _latest[1]


def _fresh_warning(reload_documents: Callable[[], None]) -> str | None:
    if not folders().user.active_link.exists():  # it was uninstalled under an open session
        return None
    try:
        found = health(reload_documents)
        jobs.wake_team_sync()  # with dead hooks there is no daemon to tell the team
    except Exception as error:
        if not isinstance(error, OSError) and not is_storage_failure(error):
            faults.log_bug("health", error)
        trouble = "cannot check its own health"
    else:
        if found.status is Status.SILENT:
            trouble = f"is SILENT: {found.summary}, so its hooks are not running there"
        elif found.status is Status.DEGRADED:
            trouble = "is degraded"  # a cause can quote a file, which is not for the model
        else:
            return None
    return f"Warning: ledger-gate {trouble}. Tell the user to run `ledger-gate health`."
