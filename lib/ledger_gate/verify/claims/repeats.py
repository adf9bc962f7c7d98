"""Tells an agent, once, that it keeps running one failing command with nothing changed."""

from ledger_gate.base.hashing import keyed_hash
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.core.verdicts import Verdict
from ledger_gate.verify.claims.records import Records

_TIMES = 5
_THIS_COMMAND = "session_id = :session AND agent_id = :agent AND command_hash = :hash"
_ADVICE = (
    f"ledger-gate: this command has now failed {_TIMES} times, and nothing was changed in between."
    " Read its error and change something, try another way, or tell the user what stops you."
)


def note_failure(event: Event, context: Context) -> Verdict | None:
    records = Records(context.writing(), event.session_id)
    counted = records.rows(
        "INSERT INTO failing_commands AS old"
        " (session_id, agent_id, command_hash, call_id, at, times)"
        " VALUES (:session, :agent, :hash, :call, :at, 1)"
        " ON CONFLICT (session_id, agent_id, command_hash) DO UPDATE"
        " SET times = old.times + 1, call_id = :call, at = :at WHERE old.call_id <> :call"
        " RETURNING times",
        call=context.call.id,
        at=context.now,
        **_key(event),
    )
    if not counted or counted[0]["times"] != _TIMES:
        return None
    return Verdict(rule="stuck", reason=_ADVICE, context=_ADVICE)


def note_success(event: Event, context: Context) -> None:
    """Of a call that changes nothing."""
    rows = f"failing_commands WHERE {_THIS_COMMAND}"
    if Records(context.database, event.session_id).rows(f"SELECT 1 FROM {rows}", **_key(event)):
        Records(context.writing(), event.session_id).run(f"DELETE FROM {rows}", **_key(event))


def forget(records: Records) -> None:
    """Something may have changed, so any command is worth another try."""
    records.run("DELETE FROM failing_commands WHERE session_id = :session")


def _key(event: Event) -> dict[str, str]:
    command = f"{event.cwd}\0{(event.command or '').strip()}"
    return {"agent": event.agent_id, "hash": keyed_hash(command.encode(errors="replace"))}
