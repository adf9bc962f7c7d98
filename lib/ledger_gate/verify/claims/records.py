"""What each session ran and changed, and where each of its agents stands in its turn."""

from typing import Any

import msgspec
from msgspec import Struct

from ledger_gate.store.database import Database, Row
from ledger_gate.verify.claims.model import Edit, Run, Topic


class Turn(Struct, omit_defaults=True):
    began: float = 0
    reported: float = 0  # when the last receipt was given
    is_sent_back: bool = False
    may_weaken_tests: bool = False  # the prompt asks for that; the prompt itself is never kept
    may_remove_tests: bool = False
    for_parent: str = ""  # what a subagent insisted on
    started_by: str = ""  # the call that started it, if the client says


class Records:
    """Of one session."""

    def __init__(self, database: Database, session_id: str) -> None:
        self._database, self._session_id = database, session_id

    def rows(self, sql: str, **values: Any) -> list[Row]:
        return self._database.rows(sql, {"session": self._session_id, **values})

    def run(self, sql: str, **values: Any) -> None:
        self._database.run(sql, {"session": self._session_id, **values})

    def add_run(self, call_id: str, run: Run) -> None:
        fields = msgspec.to_builtins(run)
        self.run(
            f"INSERT INTO check_runs (session_id, call_id, {', '.join(fields)}) "
            f"VALUES (:session, :call, :{', :'.join(fields)}) ON CONFLICT DO NOTHING",
            call=call_id,
            **fields,
        )

    def forget_runs(self, topic: Topic, command: str) -> None:
        self.run(
            "DELETE FROM check_runs "
            "WHERE session_id = :session AND kind = :kind AND command = :text",
            kind=topic.value,
            text=command,
        )

    def runs(self, *topics: Topic, since: float = 0, limit: int = 40) -> list[Run]:
        """The latest of each topic, newest first."""
        sql = (
            "SELECT * FROM check_runs WHERE session_id = :session AND kind = :kind"
            f" AND at >= :since ORDER BY at DESC LIMIT {limit}"
        )
        rows = [row for topic in topics for row in self.rows(sql, kind=topic.value, since=since)]
        return sorted(msgspec.convert(rows, list[Run]), key=lambda run: -run.at)

    def add_edit(self, agent_id: str, edit: Edit) -> None:
        self.run(
            "INSERT INTO session_edits AS old (session_id, agent_id, path, root, at, code_at) "
            "VALUES (:session, :agent, :path, :root, :at, :code_at) "
            "ON CONFLICT (session_id, agent_id, path) DO UPDATE SET at = :at, "
            "code_at = CASE WHEN :code_at > 0 THEN :code_at ELSE old.code_at END",
            agent=agent_id,
            path=edit.path,
            root=edit.root,
            at=edit.at,
            code_at=edit.at if edit.is_code else 0,
        )

    def forget_edit(self, path: str) -> bool:
        sql = "DELETE FROM session_edits WHERE session_id = :session AND path = :path"
        return self._database.run(sql, {"session": self._session_id, "path": path}) > 0

    def code_edits(self, since: float, agent_id: str = "") -> list[Row]:
        """Newest first. The main agent answers for its subagents' edits too."""
        return self.rows(
            "SELECT path, root, code_at FROM session_edits WHERE session_id = :session"
            " AND code_at > :since AND :agent IN ('', agent_id) ORDER BY code_at DESC",
            since=since,
            agent=agent_id,
        )

    def edited(self, since: float = 0) -> list[str]:
        sql = "SELECT DISTINCT path FROM session_edits WHERE session_id = :session AND at > :since"
        return [row["path"] for row in self.rows(sql, since=since)]

    def turn(self, agent_id: str) -> Turn:
        sql = "SELECT state FROM agent_turns WHERE session_id = :session AND agent_id = :agent"
        rows = self.rows(sql, agent=agent_id)
        return msgspec.json.decode(rows[0]["state"], type=Turn) if rows else Turn()

    def turns_for_parent(self) -> dict[str, Turn]:
        rows = self.rows(
            "SELECT agent_id, state FROM agent_turns WHERE session_id = :session"
            " AND json_extract(state, '$.for_parent') IS NOT NULL"
        )
        return {row["agent_id"]: msgspec.json.decode(row["state"], type=Turn) for row in rows}

    def save_turn(self, agent_id: str, turn: Turn, now: float) -> None:
        self.run(
            "INSERT INTO agent_turns (session_id, agent_id, at, state) "
            "VALUES (:session, :agent, :at, :state) "
            "ON CONFLICT (session_id, agent_id) DO UPDATE SET at = :at, state = :state",
            agent=agent_id,
            at=now,
            state=msgspec.json.encode(turn).decode(),
        )
