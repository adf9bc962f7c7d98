"""Finding, starting and stopping the daemon. Its endpoint file is a claim, checked before use."""

import contextlib
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import folders, pins, state_folder
from ledger_gate.base.processes import start_detached, unless_process_is_unreadable

if TYPE_CHECKING:
    import psutil

MODULE = "ledger_gate.daemon"
START_SECONDS = 5


class Endpoint(NamedTuple):
    port: str
    pid: str
    version: str
    hello: str  # the caller proves itself with this
    proof: str  # and the daemon with this


def endpoint_file() -> Path:
    return folders().state / "daemon.endpoint"


def starting_mark() -> Path:
    return folders().state / "daemon.starting"


def read_endpoint() -> Endpoint | None:
    try:
        return Endpoint(*endpoint_file().read_text("ascii").split())
    except (OSError, ValueError, TypeError):
        return None


def answering() -> Endpoint | None:
    """The endpoint, if a daemon of this version proves itself there."""
    import socket

    endpoint = read_endpoint()
    if endpoint is None or endpoint.version != pins().version:
        return None
    try:
        with socket.socket() as connection:
            connection.settimeout(2)
            connection.connect(("127.0.0.1", int(endpoint.port)))
            connection.sendall(endpoint.hello.encode())
            return endpoint if connection.recv(64) == endpoint.proof.encode() else None
    except (OSError, ValueError, OverflowError):
        return None


def start_unless_replaced(failed_pid: str) -> None:
    """Start a daemon, unless one came up since `failed_pid` failed or is on its way."""
    endpoint = read_endpoint()
    if endpoint and endpoint.pid != failed_pid and endpoint.version == pins().version:
        return
    state_folder()
    mark = starting_mark()
    with contextlib.suppress(FileNotFoundError):
        if abs(time.time() - mark.stat().st_mtime) > START_SECONDS:
            mark.unlink()
    # Only spares racing hooks the cost of extra starts; the daemon's lock keeps it single.
    with contextlib.suppress(FileExistsError):
        mark.touch(exist_ok=False)
        _spawn()


def start() -> Endpoint:
    if found := answering():
        return found
    _spawn()
    deadline = time.monotonic() + 3 * START_SECONDS
    while time.monotonic() < deadline:
        time.sleep(0.02)
        if found := answering():
            return found
    raise UserError("the daemon did not start. Run `ledger-gate doctor` to see why.", "no-daemon")


def stop(older_than: float = 0) -> list[int]:
    """Stop this state folder's daemons, by force if they linger, and return their pids.

    One that has not published an endpoint is spared until it is `older_than` seconds old.
    """
    import psutil

    endpoint = read_endpoint()
    stopped = []
    for process in psutil.process_iter():
        with unless_process_is_unreadable():
            if not _is_daemon(process):
                continue
            published = endpoint and endpoint.pid == str(process.pid)
            if older_than and not published and time.time() - process.create_time() < older_than:
                continue
            stopped.append(process.pid)
            process.terminate()
            if not _ends_within(process, 1):
                kill(process.pid)
    return stopped


def kill(pid: int) -> None:
    """Kill `pid` if it is our daemon. A stale endpoint may name anybody's process."""
    import psutil

    with unless_process_is_unreadable():
        if _is_daemon(process := psutil.Process(pid)):
            process.kill()
            _ends_within(process, 1)


def _spawn() -> None:
    # Left to itself, glibc keeps the memory of the largest payload, once for each thread.
    malloc = {
        "MALLOC_ARENA_MAX": "1",
        "MALLOC_MMAP_THRESHOLD_": "2097152",
        "MALLOC_TOP_PAD_": "4194304",
    }
    start_detached(MODULE, str(folders().state), variables=malloc)


def _is_daemon(process: "psutil.Process") -> bool:
    if process.pid == os.getpid() or process.uids().real != os.getuid():
        return False
    return process.cmdline()[-3:] == ["-m", MODULE, str(folders().state)]


def _ends_within(process: "psutil.Process", seconds: float) -> bool:
    import psutil

    deadline = time.monotonic() + seconds
    with contextlib.suppress(psutil.NoSuchProcess):
        # In a container with no init, a dead daemon stays a zombie.
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.005)
    return True
