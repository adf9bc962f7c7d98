"""bypass.log: a JSON line for each call that skipped the gate. The preflight writes it too."""

import contextlib

import msgspec

from ledger_gate.base.files import append_line
from ledger_gate.base.paths import folders
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.store import journal

FILE_NAME = "bypass.log"


def append(event: Event, context: Context) -> None:
    # Under the lock, or a call that waited for it and was decided again would be logged twice.
    if journal.has_call(context.writing(), context.call.id):
        return
    line = {
        "id": context.call.id,
        "time": int(context.now),
        "session_id": event.session_id,
        "agent_id": event.agent_id,
        "cwd": event.cwd[:4096],
        "tool": event.tool,
    }
    with contextlib.suppress(OSError):  # the journal still records the bypass
        append_line(folders().state / FILE_NAME, msgspec.json.encode(line))
