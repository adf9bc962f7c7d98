"""Keeping each key's state in the database."""

import msgspec

from ledger_gate.consult.machine import KeyState
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.store.database import Database

_decode = msgspec.json.Decoder(KeyState).decode


def load(database: Database, session_id: str, agent_id: str) -> KeyState:
    found = database.rows(
        "SELECT state FROM gate_keys WHERE session_id = :session AND agent_id = :agent",
        {"session": session_id, "agent": agent_id},
    )
    try:
        return _decode(found[0]["state"]) if found else KeyState()
    except msgspec.DecodeError:  # a damaged row costs one consult, and the next save mends it
        return KeyState()


def peek(event: Event, context: Context) -> KeyState:
    """The state of the event's key, without the database's lock."""
    return load(context.database, event.session_id, event.agent_id)


def lock(event: Event, context: Context) -> KeyState:
    """The same, for a check that will update it."""
    return load(context.writing(), event.session_id, event.agent_id)


def update(event: Event, context: Context, state: KeyState) -> None:
    context.writing().run(
        "INSERT INTO gate_keys (session_id, agent_id, updated_at, state) "
        "VALUES (:session, :agent, :now, :state) "
        "ON CONFLICT (session_id, agent_id) DO UPDATE SET updated_at = :now, state = :state",
        {
            "session": event.session_id,
            "agent": event.agent_id,
            "now": context.now,
            "state": msgspec.json.encode(state).decode(),
        },
    )
