"""Reads a file of the project."""

import codecs
import hashlib
import os
import stat

MAX_FILE_BYTES = 1_000_000


def read(root: str, path: str) -> bytes:
    """The bytes of a regular file. None of them for a link or a file that is too large."""
    try:
        descriptor = os.open(f"{root}/{path}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return b""
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
            return b""
        return os.read(descriptor, status.st_size).removeprefix(codecs.BOM_UTF8)
    except OSError:
        return b""
    finally:
        os.close(descriptor)


def size_of(root: str, path: str) -> int:
    """How many bytes `read` would read."""
    try:
        size = os.lstat(f"{root}/{path}").st_size
    except OSError:
        return 0
    return size if size <= MAX_FILE_BYTES else 0


def digest(data: bytes) -> bytes:
    return hashlib.sha1(data, usedforsecurity=False).digest()
