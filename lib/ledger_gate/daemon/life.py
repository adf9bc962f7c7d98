"""The daemon's life: come up, do the chores, and leave when idle, replaced or told to."""

import contextlib
import os
import signal
import threading
import time
from typing import NoReturn

from msgspec.structs import replace

from ledger_gate import pipeline
from ledger_gate.base import faults
from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import CODE_ROOT, folders, state_folder
from ledger_gate.clients.calls import SHELL_TOOL, tool_event
from ledger_gate.config.settings import config
from ledger_gate.core.context import Call, NeedsOwnProcess
from ledger_gate.core.events import SELF_TEST_SESSION, HookEnvironment
from ledger_gate.daemon import control
from ledger_gate.daemon.chores import do_chores, wind_up
from ledger_gate.daemon.server import Server
from ledger_gate.store import journal

_LOOK_SECONDS = 0.5


def live() -> NoReturn:
    server = Server()
    signal.signal(signal.SIGTERM, lambda *_: server.leaving.set())
    state_folder("spool")
    config()
    server.start()
    write_atomically(control.endpoint_file(), " ".join(server.endpoint).encode() + b"\n")
    control.starting_mark().unlink(missing_ok=True)
    faults.clear("python")
    threading.Thread(target=_warm_up, daemon=True).start()
    threading.Thread(target=do_chores, daemon=True).start()
    while not server.leaving.wait(_LOOK_SECONDS) and _is_wanted(server):
        pass
    if control.read_endpoint() == server.endpoint:
        control.endpoint_file().unlink()
    wind_up()
    # A call that is cut off here is decided again by an entrypoint, and still counts once.
    os._exit(0)


def _warm_up() -> None:
    """Load the features in use now, so that the first real call does not."""
    event = tool_event(SHELL_TOOL, {"command": "echo a | cat b"}, os.sep)
    call = Call(journal.new_call_id(), "daemon", HookEnvironment(), journal.local_identity())
    with contextlib.suppress(NeedsOwnProcess, *pipeline.BROKEN_INSTALL):  # that call will report it
        pipeline.decide(replace(event, session_id=SELF_TEST_SESSION), call)


def _is_wanted(server: Server) -> bool:
    return (
        control.read_endpoint() == server.endpoint
        and folders().user.active_link.resolve() == CODE_ROOT
        and time.monotonic() - server.last_call < config().daemon.idle_minutes * 60
    )
