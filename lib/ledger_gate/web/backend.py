"""All that a route may know of storage. This one is a laptop's; a team server extends it."""

import threading
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ledger_gate.activity import rollup
from ledger_gate.base.files import Json, format_json
from ledger_gate.config.snapshot import Document, Snapshot
from ledger_gate.core.context import Call
from ledger_gate.core.events import Event
from ledger_gate.core.verdicts import Verdict
from ledger_gate.store import journal, local
from ledger_gate.store.database import Database
from ledger_gate.store.sqlite import SqliteDatabase
from ledger_gate.web import versions

if TYPE_CHECKING:
    from ledger_gate.web.endpoint import Router

T = TypeVar("T")

_KEPT_VERSIONS = 100


class Backend:
    is_team = False
    is_demo = False
    # Folders served under /static/NAME/. The `screens.js` of each adds screens to the console.
    extensions: dict[str, Path] = {}

    def __init__(self) -> None:
        self._of_thread = threading.local()

    @property
    def database(self) -> Database:
        """The calling thread's own connection, so that a slow report holds up nobody else."""
        held: SqliteDatabase | None = getattr(self._of_thread, "database", None)
        if held is None or held.was_replaced:
            held = self._of_thread.database = local.open_database()
        return held

    def routers(self) -> list["Router"]:
        """Routes besides the usual ones. They win where method and path are the same."""
        return []

    def serving(self, handle: Callable[[], T]) -> T:
        """Wraps the work of each request, on the thread that does it."""
        return handle()

    def may_index(self, folder: str) -> bool:
        return True

    def upkeep(self) -> None:
        """Called before the server answers, then every few seconds."""
        rollup.catch_up(self.database)

    def decide(self, event: Event, call: Call) -> Verdict:
        from ledger_gate import pipeline

        return pipeline.decide(event, call)

    def read(self, document: Document[T]) -> Snapshot[T]:
        return document.current()

    def save(
        self,
        document: Document[T],
        change: Callable[[Json], object],
        *,
        author: str,
        based_on: str | None,
    ) -> Snapshot[T]:
        """Validate, write and audit an edit, keeping the versions before and after it."""
        self._keep(document.name, document.current(), "")
        saved = document.update(change, author=author, based_on=based_on)
        self._keep(document.name, saved, author)
        versions.forget_all_but(self.database, document.name, _KEPT_VERSIONS)
        return saved

    def record_change(self, change: journal.Entry) -> None:
        """Audit a change of policy or tokens, in the transaction that makes it."""
        journal.record(self.database, change)

    def _keep(self, name: str, snapshot: Snapshot[T], author: str) -> None:
        content = format_json(snapshot.as_written()).decode()
        versions.keep(self.database, name, snapshot.revision, content, author)


def replacement(whole: Json) -> Callable[[Json], None]:
    """The change that puts `whole` in the place of a file's content."""

    def swap(written: Json) -> None:
        for key in written.keys() - {"$schema"}:
            del written[key]
        written.update(whole)

    return swap


def open_backend(database_url: str | None) -> Backend:
    if not database_url:
        return Backend()
    backend: Backend = import_module("ledger_gate.team.backend").open_backend(database_url)
    return backend
