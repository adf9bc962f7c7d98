"""What is wrong right now. One small file per fault, so that bash can report one too."""

import contextlib
import os
import time
from typing import NamedTuple

from ledger_gate.base.paths import folders, state_folder

STORAGE = "storage"
_LEAST_FREE_BYTES = 1024 * 1024


class Fault(NamedTuple):
    name: str
    cause: str
    since: float


def report(name: str, cause: str, lasts: float = 0) -> None:
    """Note a fault until it is cleared or, if it `lasts` some seconds, until they have passed."""
    from governed_agents.secrets import redact

    expires = int(time.time() + lasts) if lasts else 0
    with contextlib.suppress(OSError):  # a full disk is reported in the hook's reply instead
        (state_folder("faults") / name).write_text(f"{expires} {redact(cause)}", "utf-8", "replace")


def clear(name: str) -> None:
    with contextlib.suppress(OSError):
        os.unlink(f"{folders().state}/faults/{name}")


def active() -> list[Fault]:
    found = []
    for path in sorted((folders().state / "faults").glob("*")):
        with contextlib.suppress(OSError):
            expires, _, cause = path.read_text("utf-8", "replace").strip().partition(" ")
            if not expires.isdecimal() or not 0 < int(expires) < time.time():
                cause = cause or f"{path.name} failed, and the cause could not be written down"
                found.append(Fault(path.name, cause, path.stat().st_mtime))
    if trouble := disk_trouble():  # no file could be written there to say so
        found = [fault for fault in found if fault.name != STORAGE]
        found.insert(0, Fault(STORAGE, f"cannot write {folders().state} ({trouble})", time.time()))
    return found


def disk_trouble() -> str:
    with contextlib.suppress(OSError):
        disk = os.statvfs(folders().state)
        if disk.f_flag & os.ST_RDONLY:
            return "the disk is read-only"
        if disk.f_blocks and disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES:
            return "the disk is full"
    return ""


def report_bug(name: str, error: BaseException) -> str:
    summary = log_bug(name, error)
    report(name, summary, lasts=3600)
    return summary


def log_bug(name: str, error: BaseException) -> str:
    """Keep an unexpected error's traceback, and return one line that points to it."""
    import traceback

    log = folders().state / "errors.log"
    summary = f"{name} failed with {type(error).__name__}; details are in {log}"
    # The error's own text may quote a prompt or a command, so only its origin is kept.
    frames = "".join(traceback.format_tb(error.__traceback__))
    cause = f": {error.strerror}" if isinstance(error, OSError) else ""
    with contextlib.suppress(OSError):
        state_folder()
        too_long = log.exists() and log.stat().st_size > 1024 * 1024
        with log.open("w" if too_long else "a", encoding="utf-8") as stream:
            stream.write(f"{time.ctime()} {name}\n{frames}{type(error).__name__}{cause}\n\n")
    return summary
