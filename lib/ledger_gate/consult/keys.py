"""Keeping each key's state in the database."""

import msgspec

from ledger_gate.consult.machine import KeyState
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


def save(database: Database, session_id: str, agent_id: str, state: KeyState, now: float) -> None:
    database.run(
        "INSERT INTO gate_keys (session_id, agent_id, updated_at, state) "
        "VALUES (:session, :agent, :now, :state) "
        "ON CONFLICT (session_id, agent_id) DO UPDATE SET updated_at = :now, state = :state",
        {
            "session": session_id,
            "agent": agent_id,
            "now": now,
            "state": msgspec.json.encode(state).decode(),
        },
    )
