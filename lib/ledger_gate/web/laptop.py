"""The server of one machine, and how `ledger-gate console` finds it."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from socket import socket
from typing import TYPE_CHECKING

from filelock import BaseFileLock, FileLock, Timeout

from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import state_folder
from ledger_gate.web import server, tokens
from ledger_gate.web.backend import Backend

if TYPE_CHECKING:
    from ledger_gate.web.endpoint import Router


class LaptopBackend(Backend):
    kind = "laptop"

    def __init__(self, do_chores: Callable[[], object]) -> None:
        super().__init__()
        self._do_chores = do_chores

    def routers(self) -> list["Router"]:
        from ledger_gate.web.routes import EVERYWHERE, LOCAL, STARTING_PROCESSES

        return [*EVERYWHERE, *LOCAL, *STARTING_PROCESSES]

    @contextlib.contextmanager
    def hosting(self, listener: socket) -> Iterator[None]:
        # No daemon need be running, and the audit trail must be written.
        threading.Thread(target=self._do_chores, daemon=True).start()
        with contextlib.ExitStack() as held:
            if listener.getsockname()[0] == server.LOOPBACK:
                with contextlib.suppress(Timeout):  # another server was first
                    held.enter_context(_lock())
                    # While no server ran, an open tab sent its bearer to whoever held the port.
                    tokens.end_sessions(self.database)
                    write_atomically(_address_file(), server.address_of(listener).encode())
            yield


def running_address() -> str | None:
    """Where this machine's server listens. Its lock shows that the port is still its own."""
    try:
        with _lock():
            return None
    except Timeout:
        return _address_file().read_text("ascii") if _address_file().exists() else None


def _lock() -> BaseFileLock:
    return FileLock(state_folder("locks") / "server", timeout=0)


def _address_file() -> Path:
    return state_folder() / "server.address"
