"""What differs between a laptop, the demo and a team server. By default the storage is local."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from socket import socket
from typing import TYPE_CHECKING, Literal, TypeVar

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
Change = Callable[[Json], object]  # edits a file's JSON in place

_KEPT_VERSIONS = 100


class Backend(ABC):
    kind: Literal["laptop", "demo", "team"]  # for the console, which words its screens by it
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

    @abstractmethod
    def routers(self) -> list["Router"]:
        """A later one wins where method and path are the same."""

    def hosting(self, listener: socket) -> AbstractContextManager[None]:
        """Held for as long as the server answers."""
        return nullcontext()

    def serving(self, handle: Callable[[], T]) -> T:
        """Wraps the work of each request, on the thread that does it."""
        return handle()

    def upkeep(self) -> None:
        """Called before the server answers, then every few seconds."""
        rollup.catch_up(self.database)

    def decide(self, event: Event, call: Call) -> Verdict:
        from ledger_gate import pipeline

        return pipeline.decide(event, call)

    def save(
        self, document: Document[T], change: Change, author: str, based_on: str | None = None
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


def replacement(whole: Json) -> Change:
    """The change that puts `whole` in the place of a file's content."""

    def swap(written: Json) -> None:
        for key in written.keys() - {"$schema"}:
            del written[key]
        written.update(whole)

    return swap
