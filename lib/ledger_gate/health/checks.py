"""What the user is told when a session starts: nothing, unless the gate needs them."""

from ledger_gate.base import faults
from ledger_gate.core.context import Checks, Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.core.verdicts import Verdict
from ledger_gate.health.status import Status, look
from ledger_gate.store import preflight_log

_LONGEST_SUMMARY = 300


def at_session_start(event: Event, context: Context) -> Verdict | None:
    if event.start_source == "compact" or context.storage_fault:  # the pipeline tells of that
        return None
    if context.call.via == "entrypoint":
        faults.clear("python")  # it has just started
    if not context.is_writing:
        preflight_log.take_in(context.database)
    is_daemon = context.call.via == "daemon"
    found = look(context.database, context.require_own_process if is_daemon else lambda: None)
    if found.status not in (Status.SILENT, Status.DEGRADED):
        return None
    summary = found.summary[:_LONGEST_SUMMARY].rstrip(".")
    return Verdict(notice=f"ledger-gate is {found.status}: {summary}. Run `ledger-gate doctor`.")


CHECKS: Checks = {Kind.SESSION_START: at_session_start}
