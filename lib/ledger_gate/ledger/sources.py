"""Reads a file of the project, or refuses to."""

import codecs
import hashlib
import os
import stat

MAX_FILE_BYTES = 1_000_000
_MINIFIED_LINE_BYTES = 1000


def read(root: str, path: str) -> bytes | None:
    """The text of a regular file. None for a link, a binary, and one too large or minified."""
    try:
        descriptor = os.open(f"{root}/{path}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
            return None
        data = os.read(descriptor, status.st_size).removeprefix(codecs.BOM_UTF8)
    finally:
        os.close(descriptor)
    if not data or b"\0" in data or _is_minified(data):
        return None
    return data


def size_of(root: str, path: str) -> int:
    """How many bytes `read` would read."""
    try:
        size = os.lstat(f"{root}/{path}").st_size
    except OSError:
        return 0
    return size if size <= MAX_FILE_BYTES else 0


def digest(data: bytes) -> bytes:
    return hashlib.sha1(data, usedforsecurity=False).digest()


def _is_minified(data: bytes) -> bool:
    """Lines are long on average and hold few spaces, which tells them from unwrapped prose."""
    if len(data) < 200 * (data.count(b"\n") + 1) or data.count(b" ") * 9 > len(data):
        return False
    return max(map(len, data.split(b"\n"))) > _MINIFIED_LINE_BYTES
