"""Room on the disk that is taken in good times, for records that the database cannot take.

The file holds lines, and then zeros. Writing over those needs no free space.
"""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from ledger_gate.base.paths import folders

_BYTES = 2 * 1024 * 1024


def add(line: bytes) -> bool:
    """False if there is no room for it."""
    with suppress(OSError), _locked() as file:
        end = file.seek(len(_used(file)))
        framed = b"\n" + line + b"\0"  # a writer that was killed may have left a piece
        return end + len(framed) <= _BYTES and file.write(framed) == len(framed)
    return False


def hand_over(keep: Callable[[bytes], None]) -> None:
    """Lines stay until `keep` has had them all, so it may get some twice. Also takes the room."""
    used = b""
    with suppress(OSError), _locked() as file:
        used = _used(file)
        file.write(bytes(max(0, _BYTES - file.seek(0, os.SEEK_END))))
    if used:
        keep(used)
        with _locked() as file:
            if _used(file) == used:
                os.pwrite(file.fileno(), bytes(len(used)), 0)


def _used(file: BinaryIO) -> bytes:
    first = file.read(1).strip(b"\0")
    return first and first + file.read().partition(b"\0")[0]


@contextmanager
def _locked() -> Iterator[BinaryIO]:
    descriptor = os.open(folders().state / "journal.reserve", os.O_RDWR | os.O_CREAT, 0o600)
    with open(descriptor, "r+b", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file
