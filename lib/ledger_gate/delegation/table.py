"""Agent calls that have a contract, from the call until the parent knows the result."""

import contextlib
import hashlib
import time
from enum import StrEnum
from pathlib import Path
from typing import Any

import msgspec

from ledger_gate.paths import state_folder
from ledger_gate.store.database import Database

_KEPT_SECONDS = 7 * 86_400


class Stage(StrEnum):
    WORKING = "working"
    JUDGED = "judged"
    TOLD = "told"


class Delegation(msgspec.Struct, kw_only=True):
    version: int = 1
    session_id: str
    tool_use_id: str
    at: float
    parent_id: str  # empty for the main session
    agent_id: str = ""  # empty until the client reveals it
    stage: Stage = Stage.WORKING
    agent_type: str
    agent: str  # whose reputation is at stake
    repo: str
    root: str
    contract: dict[str, Any]
    is_default: bool  # the call brought no contract of its own
    has_objective: bool
    unvetted: list[str]  # what the contract would run that the user did not write
    needs_checkpoints: bool
    notices: list[str]
    attempts: list[tuple[str, str | None]] = []
    stops: int = 0
    result: str = ""  # for the parent
    notice: str = ""  # for the person, unless it passed


def save(database: Database, delegation: Delegation) -> None:
    database.run(
        "INSERT INTO delegations (session_id, tool_use_id, at, parent_id, agent_id, stage, state)"
        " VALUES (:session_id, :tool_use_id, :at, :parent_id, :agent_id, :stage, :state)"
        " ON CONFLICT (session_id, tool_use_id) DO UPDATE"
        " SET agent_id = excluded.agent_id, stage = excluded.stage, state = excluded.state",
        msgspec.structs.asdict(delegation)
        | {"stage": delegation.stage.value, "state": msgspec.json.encode(delegation).decode()},
    )


def find(database: Database, session_id: str, **equal: str) -> list[Delegation]:
    """The session's delegations whose columns have the given values, oldest first."""
    conditions = "".join(f" AND {column} = :{column}" for column in equal)
    return _select(database, conditions, {"session_id": session_id, **equal})


def untold(database: Database, session_id: str, parent_id: str) -> list[Delegation]:
    conditions = " AND parent_id = :parent_id AND stage <> 'told'"
    return _select(database, conditions, {"session_id": session_id, "parent_id": parent_id})


def _select(database: Database, conditions: str, values: dict[str, str]) -> list[Delegation]:
    query = f"SELECT state FROM delegations WHERE session_id = :session_id{conditions} ORDER BY at"
    return [msgspec.json.decode(r["state"], type=Delegation) for r in database.rows(query, values)]


def start_file(session_id: str, agent_id: str) -> Path:
    """Holds the folder as it was when this subagent started."""
    name = hashlib.sha256(msgspec.json.encode([session_id, agent_id])).hexdigest()
    return state_folder("baselines") / f"{name}.zip"


def forget_old(database: Database) -> None:
    oldest = time.time() - _KEPT_SECONDS
    database.run("DELETE FROM delegations WHERE at < :oldest", {"oldest": oldest})
    for path in state_folder("baselines").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if path.stat().st_mtime < oldest:
                path.unlink()
