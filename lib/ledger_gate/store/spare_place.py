"""The folder that stands in for the state folder while that one cannot be written."""

import os
import stat
import zlib
from functools import cache
from pathlib import Path

from ledger_gate.paths import folders


def folder() -> str:
    return _folder_for(folders().state)


def is_private() -> bool:
    """Anybody may create a folder of that name, so it is checked before each use."""
    try:
        found = os.lstat(folder())
    except OSError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077


def note_trouble(text: str) -> None:
    Path(folder(), "trouble").write_text(text, "utf-8")


def trouble() -> str:
    """Why the spare is in use, or nothing if it is not."""
    try:
        return Path(folder(), "trouble").read_text("utf-8") if is_private() else ""
    except OSError:
        return ""


def discard() -> None:
    import shutil

    shutil.rmtree(folder(), ignore_errors=True)


@cache
def _folder_for(state: Path) -> str:
    # Only has to tell one user's installs apart, and hashlib is slow to load.
    name = f"{os.getuid()}-{zlib.crc32(os.fsencode(state)):08x}"
    return f"{'/dev/shm' if os.path.isdir('/dev/shm') else '/tmp'}/ledger-gate-{name}"
