"""Everything that a check may know besides the event."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any, Literal, NamedTuple, TypeVar

from ledger_gate.base.projects import Project, Repos
from ledger_gate.config.settings import Config
from ledger_gate.consult.switches import Switches, resolve_switches
from ledger_gate.core.events import Event, HookEnvironment, Identity, Kind
from ledger_gate.core.verdicts import Verdict
from ledger_gate.store.local import Replaced
from ledger_gate.store.sqlite import SqliteDatabase

T = TypeVar("T")
Via = Literal["daemon", "entrypoint", "http"]


class Call(NamedTuple):
    """How an event reached the pipeline."""

    id: str
    via: Via
    environment: HookEnvironment
    identity: Identity
    fault: str = ""  # what went wrong on the way, for the record


class NeedsOwnProcess(Exception):
    """Tells the preflight to run this event again in an entrypoint."""


class Undo(Exception):
    """Rolls back what the checks wrote."""


class Context:
    def __init__(self, event: Event, call: Call, config: Config, database: SqliteDatabase) -> None:
        self.call, self.config, self.database = call, config, database
        self.environment = call.environment
        self.now = time.time()
        self.repos = Repos()
        self.is_writing = False
        self.storage_fault = ""  # why nothing that is written now will be kept
        self._event = event
        self._transaction = ExitStack()
        self._gate: Switches | None = None
        self._worked_out: dict[object, Any] = {}

    def once(self, work_out: "Callable[[Event, Context], T]") -> T:
        """What several checks need of this call, such as its effects, worked out for the first."""
        if work_out not in self._worked_out:
            self._worked_out[work_out] = work_out(self._event, self)
        result: T = self._worked_out[work_out]
        return result

    @property
    def project(self) -> Project | None:
        """The project of the call's target path, else of its working directory."""
        target = self._event.target
        return (self.repos.project(target) if target else None) or self.repos.project(
            self._event.cwd
        )

    @property
    def session_folder(self) -> str:
        """Where the session started, which an agent's `cd` does not move."""
        return self.environment.project_dir or self._event.cwd

    @property
    def gate(self) -> Switches:
        """The gate's mode and bypass for this call."""
        if self._gate is None:
            self._gate = resolve_switches(self._event, self)
        return self._gate

    def writing(self) -> SqliteDatabase:
        """The database, locked until the decision is recorded: both commit, or neither.

        Every other hook waits meanwhile, so do nothing slow after this. Reads need no lock.
        """
        if not self.is_writing:
            self._transaction.enter_context(self.database.transaction())
            self.is_writing = True
            if self.database.was_replaced:
                raise Replaced
        return self.database

    def require_own_process(self) -> None:
        """Call before slow work. It leaves the daemon, and lets go of the database's lock."""
        if self.call.via == "daemon":
            raise NeedsOwnProcess
        self.commit()  # what earlier checks wrote still holds

    def commit(self) -> None:
        self.is_writing = False
        self._transaction.close()

    def undo(self) -> None:
        if self.is_writing:
            self.is_writing = False
            self._transaction.__exit__(Undo, Undo(), None)


Check = Callable[[Event, Context], Verdict | None]
Checks = Mapping[Kind, Check]
