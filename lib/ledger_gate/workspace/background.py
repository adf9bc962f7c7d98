"""The processes that a call leaves running. Only Linux tells them cheaply."""

import os
from contextlib import suppress
from pathlib import Path

from ledger_gate.base.projects import is_within

Process = tuple[int, int]  # its id, and its start, since ids are used again
_ADOPTERS = ("systemd", "init", "tini", "dumb-init")


def newest_pid() -> int:
    """0 where processes cannot be followed."""
    try:
        with open("/proc/loadavg", "rb", buffering=0) as stream:
            return int(stream.read(128).split()[-1])
    except OSError:
        return 0


def left_running(after_pid: int, roots: list[str], is_declared: bool) -> list[Process]:
    """Started since `after_pid`, in one of `roots`. Unless the call said so, only orphans."""
    last, found = newest_pid(), []
    for pid in (int(name) for name in os.listdir("/proc") if name.isdecimal()):
        is_new = after_pid < pid <= last if after_pid <= last else not last < pid <= after_pid
        if not is_new:
            continue
        with suppress(OSError):
            folder = os.readlink(f"/proc/{pid}/cwd")
            if pid == os.getpid() or not any(is_within(folder, root) for root in roots):
                continue
            _, parent, start = _status(pid)
            if is_declared or parent == 1 or _status(parent)[0] in _ADOPTERS:
                found.append((pid, start))
    return found


def is_running(process: Process) -> bool:
    try:
        os.readlink(f"/proc/{process[0]}/cwd")  # which a zombie lacks
        return _status(process[0])[2] == process[1]
    except OSError:
        return False


def _status(pid: int) -> tuple[str, int, int]:
    """Its name, its parent and its start."""
    head, _, tail = os.fsdecode(Path(f"/proc/{pid}/stat").read_bytes()).rpartition(")")
    fields = tail.split()
    return head.partition("(")[2], int(fields[1]), int(fields[19])
