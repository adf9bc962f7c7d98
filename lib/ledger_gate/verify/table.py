"""Agent calls that have a contract, from the call until the parent knows the result."""

import contextlib
import hashlib
import time
from enum import StrEnum
from pathlib import Path
from typing import Any

import msgspec

from ledger_gate.base.paths import folders, state_folder
from ledger_gate.store.database import Database
from ledger_gate.store.sealing import seal, unseal

_KEPT_SECONDS = 7 * 86_400
_BASELINE_SECONDS = 86_400  # for a subagent that never stops
_BASELINE_SUFFIX = ".json"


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
    unvetted: list[str]  # what would run that the user did not write, also beside `contract`
    needs_checkpoints: bool
    notices: list[str]
    attempts: list[tuple[str, str | None]] = []
    causes: list[str] = []  # one for each attempt; an older record has none
    stops: int = 0
    knows_of_doubt: bool = False  # it has been told of a finding that may not be its fault
    result: str = ""  # for the parent
    notice: str = ""  # for the person, unless it passed
    sealed: str = ""  # the real `contract` and `unvetted`, while masking hides what is to run

    @property
    def worker(self) -> str:
        """Its name in messages. Some clients' ids look like secrets, and would be masked."""
        from governed_agents.secrets import redact

        name = self.agent_id or self.tool_use_id
        return name if redact(name) == name else self.agent_type


def save(database: Database, delegation: Delegation) -> None:
    database.run(
        "INSERT INTO delegations (session_id, tool_use_id, at, parent_id, agent_id, stage, state)"
        " VALUES (:session_id, :tool_use_id, :at, :parent_id, :agent_id, :stage, :state)"
        " ON CONFLICT (session_id, tool_use_id) DO UPDATE"
        " SET agent_id = excluded.agent_id, stage = excluded.stage, state = excluded.state",
        msgspec.structs.asdict(delegation)
        | {"stage": delegation.stage.value, "state": _encode(delegation)},
    )


def _encode(delegation: Delegation) -> str:
    from governed_agents.masking import masked

    real = [delegation.contract, delegation.unvetted]
    shown = masked(real)
    is_needed = delegation.stage is Stage.WORKING and shown != real
    stored = msgspec.structs.replace(
        delegation,
        contract=shown[0],
        unvetted=shown[1],
        causes=masked(delegation.causes),
        result=masked(delegation.result),
        notice=masked(delegation.notice),
        sealed=seal(msgspec.json.encode(real)) if is_needed else "",
    )
    return msgspec.json.encode(stored).decode()


def _decode(state: str) -> Delegation:
    delegation = msgspec.json.decode(state, type=Delegation)
    if delegation.sealed and (real := unseal(delegation.sealed)):
        delegation.contract, delegation.unvetted = msgspec.json.decode(real)
    elif delegation.sealed:  # the key is gone, and a masked command is not the one that was given
        commands = map(delegation.contract.get, ("run_tests", "run_lint"))
        delegation.unvetted += [command for command in commands if isinstance(command, str)]
    return delegation


def find(database: Database, session_id: str, **equal: str) -> list[Delegation]:
    """The session's delegations whose columns have the given values, oldest first."""
    conditions = "".join(f" AND {column} = :{column}" for column in equal)
    return _select(database, conditions, {"session_id": session_id, **equal})


def untold(database: Database, session_id: str, parent_id: str) -> list[Delegation]:
    conditions = " AND parent_id = :parent_id AND stage <> 'told'"
    return _select(database, conditions, {"session_id": session_id, "parent_id": parent_id})


def _select(database: Database, conditions: str, values: dict[str, str]) -> list[Delegation]:
    query = f"SELECT state FROM delegations WHERE session_id = :session_id{conditions} ORDER BY at"
    return [_decode(row["state"]) for row in database.rows(query, values)]


def mask_secrets(database: Database) -> None:
    """Mask what an earlier version stored in clear."""
    with database.transaction():
        for row in database.rows("SELECT state FROM delegations"):
            save(database, _decode(row["state"]))


def start_file(session_id: str, agent_id: str) -> Path:
    """Marks where this agent's work began."""
    name = hashlib.sha256(msgspec.json.encode([session_id, agent_id])).hexdigest()
    return state_folder("baselines") / f"{name}{_BASELINE_SUFFIX}"


def forget_old(database: Database) -> None:
    oldest = time.time() - _KEPT_SECONDS
    database.run("DELETE FROM delegations WHERE at < :oldest", {"oldest": oldest})


def remove_leftover_baselines() -> None:
    """Those that are too old, and the archives of earlier versions, which held secrets in clear."""
    oldest = time.time() - _BASELINE_SECONDS
    for path in (folders().state / "baselines").glob("*"):
        with contextlib.suppress(OSError):
            if path.suffix != _BASELINE_SUFFIX or path.stat().st_mtime < oldest:
                path.unlink()
