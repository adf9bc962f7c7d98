"""Words that were meant for the model before a call, in a client that takes them only after it."""

import msgspec

from ledger_gate.core.context import Checks, Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.core.record import input_hash
from ledger_gate.core.verdicts import Verdict

_LONGEST_CALL_SECONDS = 3600


def deliver(event: Event, context: Context) -> Verdict | None:
    """The call's record holds them."""
    rows = context.database.rows(
        "SELECT detail FROM decisions WHERE at > :since AND session_id = :session "
        "AND event = :before AND tool_use_id = :call AND input_hash = :input "
        "ORDER BY at DESC LIMIT 1",
        {
            "since": context.now - _LONGEST_CALL_SECONDS,
            "session": event.session_id,
            "before": Kind.BEFORE_TOOL.value,
            "call": event.tool_use_id,
            "input": input_hash(event),
        },
    )
    held = msgspec.json.decode(rows[0]["detail"]).get("context") if rows else None
    return Verdict(context=held) if held else None


CHECKS: Checks = {Kind.AFTER_TOOL: deliver, Kind.TOOL_FAILED: deliver}
