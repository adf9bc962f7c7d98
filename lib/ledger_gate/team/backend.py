"""The server's storage for a team. It is in PostgreSQL, so any replica can answer."""

import contextlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import psycopg

from ledger_gate import pipeline
from ledger_gate.base.paths import folders
from ledger_gate.config.snapshot import Document, Snapshot
from ledger_gate.core.context import Call
from ledger_gate.core.events import Event
from ledger_gate.core.verdicts import Verdict
from ledger_gate.store import journal
from ledger_gate.store.postgres import PostgresDatabase, first_line, log
from ledger_gate.store.sqlite import IN_MEMORY, SqliteDatabase
from ledger_gate.team.protocol import record_of
from ledger_gate.team.server import audit, documents, intake
from ledger_gate.team.server.mirror import Mirror
from ledger_gate.team.server.revocations import Revocations
from ledger_gate.team.server.upkeep import Upkeep
from ledger_gate.web import tokens
from ledger_gate.web.backend import Backend, Change
from ledger_gate.web.endpoint import Router
from ledger_gate.web.errors import HttpError

T = TypeVar("T")


class TeamBackend(Backend):
    kind = "team"
    extensions = {"team": Path(__file__).with_name("static")}

    def __init__(self, database: PostgresDatabase) -> None:
        self._database = database
        self._mirror = Mirror(database)
        self._upkeep = Upkeep(database)
        self._revocations = Revocations(self, folders().state / "revoked")
        self._may_be_restored = True  # at the start, and after each outage

    @property
    def database(self) -> PostgresDatabase:
        return self._database

    def routers(self) -> list[Router]:
        from ledger_gate.team.server.routes import team_routers

        return team_routers(self._mirror)

    def serving(self, handle: Callable[[], T]) -> T:
        try:
            if self._may_be_restored:
                self._revocations.reconcile()
                self._may_be_restored = False
            self._mirror.refresh()
            return handle()
        except psycopg.DataError as error:
            raise HttpError(
                400, f"The database cannot take that value: {first_line(error)}"
            ) from None
        except (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction) as error:
            self._may_be_restored = True
            # This may go to a stranger, and the cause names the database's address.
            log.warning("The database failed: %s", first_line(error))
            raise HttpError(503, "The team's database does not answer. Try again soon.") from None

    def upkeep(self) -> None:
        with contextlib.suppress(HttpError):
            self.serving(self._revocations.reconcile)
            self.serving(self._upkeep.run)

    def decide(self, event: Event, call: Call) -> Verdict:
        """An HTTP hook brings its command along. Only what a laptop would send is kept."""
        verdict = pipeline.decide(event, call, self._scratch)
        rows = self._scratch.rows(
            "DELETE FROM decisions WHERE call_id = :id RETURNING *", {"id": call.id}
        )
        # The verdict matters more than its record.
        with contextlib.suppress(psycopg.OperationalError):
            intake.store(self._database, "http", call.identity, list(map(record_of, rows)))
        return verdict

    def save(
        self, document: Document[T], change: Change, author: str, based_on: str | None = None
    ) -> Snapshot[T]:
        saved = documents.save(self._database, document, change, author, based_on)
        self._mirror.refresh()
        return saved

    def record_change(self, change: journal.Entry) -> None:
        audit.record(self._database, change)
        if change.rule == tokens.REVOKED:
            self._revocations.copy_out()

    @property
    def files(self) -> dict[str, documents.Published]:
        return self._mirror.files

    @cached_property
    def _scratch(self) -> SqliteDatabase:
        return SqliteDatabase(IN_MEMORY)
