"""Everything that a check may know besides the event."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any, Literal, NamedTuple, TypeVar

from ledger_gate.base.identity import Identity
from ledger_gate.base.projects import Project, Repos
from ledger_gate.config.gate import Mode
from ledger_gate.config.settings import Config
from ledger_gate.core.actions import Bookkeeping
from ledger_gate.core.events import Event, HookEnvironment, Kind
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


class GateSwitches(NamedTuple):
    mode: Mode
    bypass: bool = False
    explicit: bool = False  # a variable or a folder's setting chose, not the default
    brief: bool = False
    ignored: tuple[str, ...] = ()  # `VARIABLE=value`, set by the repository and not approved


class NeedsOwnProcess(Exception):
    """Tells the preflight to run this event again in an entrypoint."""


class Undo(Exception):
    """Rolls back what the checks wrote."""


class Context:
    def __init__(
        self,
        event: Event,
        call: Call,
        config: Config,
        database: SqliteDatabase,
        gate_switches: "Callable[[Event, Context], GateSwitches]",
    ) -> None:
        self.call, self.config, self.database = call, config, database
        self.environment = call.environment
        self.now = time.time()
        self.repos = Repos()
        self.is_writing = False
        self.storage_fault = ""  # why nothing that is written now will be kept
        self._event = event
        self._transaction = ExitStack()
        self._gate_switches = gate_switches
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
    def gate(self) -> GateSwitches:
        """The gate's mode and bypass for this call."""
        return self.once(self._gate_switches)

    @property
    def is_gated(self) -> bool:
        """Whether the gate stands before this tool, whatever the mode."""
        action = self._event.action
        is_essential = isinstance(action, Bookkeeping) and action.is_essential
        is_exempt = is_essential or bool(self._event.part_of)  # a call counts once
        return not is_exempt and self.config.gate.covers(self._event.tool)

    @property
    def is_local(self) -> bool:
        """Whether a hook on this machine sent the event.

        Over HTTP the paths are another machine's, no consult, stop or compaction is ever
        reported, and a payload must start no work here.
        """
        return self.call.via != "http"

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
