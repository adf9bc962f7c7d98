"""Telling a scheduled prompt from a typed one.

When it fires it looks typed. But at the end of each turn the client lists those that are to come.
An interrupted turn has no such list, so the call that schedules a prompt is noted too.
"""

from msgspec.structs import replace

from ledger_gate.base.hashing import keyed_hash
from ledger_gate.core.context import Checks, Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.store.database import Database

_COMPARED = 400  # characters; the client's list cuts long prompts short


def attributed(event: Event, database: Database) -> Event:
    """The event, no longer taken for a person's if its prompt was scheduled."""
    expected = event.typed_by_person and _expected(database, event.session_id)
    if expected and _hash(event.prompt) in expected:
        return replace(event, typed_by_person=False)
    return event


def _remember(event: Event, context: Context) -> None:
    is_whole_list = event.kind is Kind.STOP
    if not (is_whole_list or event.scheduled_prompts):
        return
    known = _expected(context.database, event.session_id)
    hashes = set(map(_hash, event.scheduled_prompts)) | (set() if is_whole_list else known)
    if hashes == known:
        return
    database, row = context.writing(), {"session": event.session_id, "at": context.now}
    database.run("DELETE FROM scheduled_prompts WHERE session_id = :session", row)
    for each in hashes:
        sql = "INSERT INTO scheduled_prompts VALUES (:session, :hash, :at)"
        database.run(sql, row | {"hash": each})


def _expected(database: Database, session_id: str) -> set[str]:
    sql = "SELECT prompt_hash FROM scheduled_prompts WHERE session_id = :session"
    return {row["prompt_hash"] for row in database.rows(sql, {"session": session_id})}


def _hash(prompt: str) -> str:
    return keyed_hash(prompt.strip()[:_COMPARED].encode(errors="replace"))


CHECKS: Checks = {Kind.STOP: _remember, Kind.AFTER_TOOL: _remember}
