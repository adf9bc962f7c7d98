"""The durable record of tasks and of each agent's reputation, safe under concurrent writers."""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from governed_agents.masking import masked
from governed_agents.scoring import INITIAL_REPUTATION, Level, next_reputation

RESET = "reset"
_FORMAT_VERSION = 1
_BUSY_SECONDS = 30
_SCHEMA = (
    """CREATE TABLE entries (
        id INTEGER PRIMARY KEY, at REAL NOT NULL, agent TEXT NOT NULL, task_id TEXT NOT NULL,
        model TEXT NOT NULL, objective TEXT NOT NULL, status TEXT NOT NULL, score REAL,
        reputation REAL NOT NULL, evidence TEXT NOT NULL)""",
    "CREATE INDEX entries_by_agent ON entries (agent, id)",
    "CREATE UNIQUE INDEX one_score_a_task ON entries (agent, task_id) WHERE score IS NOT NULL",
    f"PRAGMA user_version = {_FORMAT_VERSION}",
)
_COLUMNS = "at, agent, task_id, model, objective, status, score, reputation, evidence"


class ReputationError(Exception):
    """The store cannot be read or written."""


@dataclass(frozen=True)
class Entry:
    """One finished task, or a reset."""

    at: float
    agent: str
    task_id: str
    model: str  # the model that did the work
    objective: str
    status: str  # a `Status`, or `reset`
    score: float | None
    reputation: float  # after this entry
    evidence: dict[str, Any]  # contract, checks, claim, attempts


@dataclass(frozen=True)
class Standing:
    agent: str
    reputation: float
    level: Level
    tasks: int
    updated_at: float


def openclaw_workspace() -> Path:
    return Path(os.environ.get("OPENCLAW_WORKSPACE") or "~/.openclaw/workspace").expanduser()


def default_path() -> Path:
    named = os.environ.get("GOVERNED_DB_PATH")
    return Path(named or openclaw_workspace() / ".state/governed_agents/reputation.db")


class ReputationStore:
    """An append-only log: an agent's reputation is that of its latest entry."""

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path or default_path()).expanduser().absolute()

    def reputation(self, agent: str) -> float:
        latest = self.history(agent, limit=1)
        return latest[0].reputation if latest else INITIAL_REPUTATION

    def level(self, agent: str) -> Level:
        return Level.of(self.reputation(agent))

    def history(self, agent: str | None = None, limit: int = -1) -> list[Entry]:
        """Newest first."""
        where, values = ("WHERE agent = ?", [agent]) if agent is not None else ("", [])
        query = f"SELECT {_COLUMNS} FROM entries {where} ORDER BY id DESC LIMIT ?"
        return [_entry(row) for row in self._read(query, [*values, limit])]

    def standings(self) -> list[Standing]:
        # SQLite takes the bare columns from the row that holds the maximum.
        query = "SELECT agent, reputation, count(score), at, max(id) FROM entries GROUP BY agent"
        return [
            Standing(agent, reputation, Level.of(reputation), tasks, at)
            for agent, reputation, tasks, at, _ in self._read(query, [])
        ]

    def record(
        self,
        agent: str,
        task_id: str,
        *,
        model: str,
        objective: str,
        status: str,
        score: float | None,
        evidence: dict[str, Any],
    ) -> tuple[Entry, bool]:
        """Return the task's entry and whether it is new: a task's first score is final."""
        objective, evidence = masked(objective), masked(evidence)
        with self._writing() as database:
            scored = database.execute(
                f"SELECT {_COLUMNS} FROM entries"
                " WHERE agent = ? AND task_id = ? AND score IS NOT NULL",
                (agent, task_id),
            ).fetchone()
            if scored:
                return _entry(scored), False
            latest = database.execute(
                "SELECT reputation FROM entries WHERE agent = ? ORDER BY id DESC LIMIT 1", (agent,)
            ).fetchone()
            reputation = latest[0] if latest and status != RESET else INITIAL_REPUTATION
            if score is not None:
                reputation = next_reputation(reputation, score)
            row = (time.time(), agent, task_id, model, objective, status, score, reputation)
            stored = (*row, json.dumps(evidence))
            database.execute(f"INSERT INTO entries ({_COLUMNS}) VALUES ({'?,' * 8}?)", stored)
            return _entry(stored), True

    def reset(self, agent: str) -> None:
        """Back to a newcomer's reputation. The history stays."""
        self.record(agent, "", model="", objective="", status=RESET, score=None, evidence={})

    def undo_reset(self, agent: str) -> bool:
        """Back to the reputation before the latest entry. False if that entry is no reset."""
        with self._writing() as database:
            query = (
                "SELECT status, reputation FROM entries WHERE agent = ? ORDER BY id DESC LIMIT 2"
            )
            latest = database.execute(query, (agent,)).fetchall()
            if len(latest) < 2 or latest[0][0] != RESET:
                return False
            row = (time.time(), agent, "", "", "Reset undone", RESET, None, latest[1][1], "{}")
            database.execute(f"INSERT INTO entries ({_COLUMNS}) VALUES ({'?,' * 8}?)", row)
            return True

    def mask_secrets(self) -> None:
        """Mask what an earlier version stored in clear."""
        masking = [
            (*shown, row_id)
            for row_id, *stored in self._read("SELECT id, objective, evidence FROM entries", [])
            if (shown := [masked(stored[0]), json.dumps(masked(json.loads(stored[1])))]) != stored
        ]
        if masking:
            with self._writing() as database:
                database.execute("PRAGMA secure_delete = ON")
                update = "UPDATE entries SET objective = ?, evidence = ? WHERE id = ?"
                database.executemany(update, masking)

    def _read(self, query: str, values: list[Any]) -> list[Any]:
        if not self.path.exists():
            return []
        with self._connected() as database:
            return database.execute(query, values).fetchall() if self._is_set_up(database) else []

    @contextlib.contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._connected() as database:
            database.execute("BEGIN IMMEDIATE")
            if not self._is_set_up(database):
                for statement in _SCHEMA:
                    database.execute(statement)
            yield database
            database.execute("COMMIT")

    @contextlib.contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            if is_new := not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            database = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None)
            with contextlib.closing(database):
                if is_new:
                    self.path.chmod(0o600)
                yield database
        except (OSError, sqlite3.Error) as error:
            raise ReputationError(f"{self.path}: {error}") from error

    def _is_set_up(self, database: sqlite3.Connection) -> bool:
        version: int = database.execute("PRAGMA user_version").fetchone()[0]
        if version > _FORMAT_VERSION:
            raise ReputationError(f"{self.path} was written by a newer version; upgrade")
        return version > 0


def _entry(row: tuple[Any, ...]) -> Entry:
    *columns, evidence = row
    return Entry(*(*columns, json.loads(evidence)))
