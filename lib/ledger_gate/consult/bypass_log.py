"""bypass.log: a JSON line for each call that skipped the gate. The preflight writes it too."""

import contextlib

import msgspec

from ledger_gate.context import Context
from ledger_gate.events import Event
from ledger_gate.evidence import journal
from ledger_gate.files import append_line
from ledger_gate.paths import folders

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
