"""Files' bytes, cut into compressed chunks that versions and files share."""

import hashlib
import io
import os
import time
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from ledger_gate.workspace.store import Store

_SHORTEST_CHUNK, _LONGEST_CHUNK = 8 * 1024, 64 * 1024


class Damaged(OSError):
    def __init__(self) -> None:
        super().__init__(0, "its saved copy is missing or damaged")


def open_regular(path: str) -> BinaryIO:
    """Follows no link, and does not wait if a pipe has taken the file's place."""
    return open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")


def content_id(stream: BinaryIO, size: int) -> str:
    whole = _blob_hash(size)
    while piece := stream.read(_LONGEST_CHUNK):
        whole.update(piece)
    return whole.hexdigest()


def save(store: Store, stream: BinaryIO, size: int, deadline: float = float("inf")) -> str | None:
    """The content's id, or None if time ran out or the file's size changed meanwhile."""
    whole, numbers, length = _blob_hash(size), [], 0
    for chunk in _chunks(stream):
        length += len(chunk)
        if length > size or time.monotonic() > deadline:
            return None
        whole.update(chunk)
        digest = hashlib.sha256(chunk).digest()[:20]
        number = store.value("SELECT id FROM chunks WHERE digest = ?", digest)
        if number is None:
            packed = zlib.compress(chunk, 1)
            with store.transaction():  # another process may be saving the same file
                store.rows("INSERT OR IGNORE INTO chunks VALUES (NULL, ?, ?)", digest, packed)
                number = store.value("SELECT id FROM chunks WHERE digest = ?", digest)
        numbers.append(str(number))
    if length != size:
        return None
    name = whole.hexdigest()
    store.rows("INSERT OR IGNORE INTO contents VALUES (?, ?, ?)", name, size, " ".join(numbers))
    return name


def save_bytes(store: Store, data: bytes) -> str:
    name = save(store, io.BytesIO(data), len(data))
    assert name
    return name


def size_of(store: Store, name: str) -> int | None:
    size: int | None = store.value("SELECT size FROM contents WHERE id = ?", name)
    return size


def pieces(store: Store, name: str) -> Iterator[bytes]:
    """Raises `Damaged`, at the latest after the last piece, unless they add up to that id."""
    found = store.rows("SELECT size, chunks FROM contents WHERE id = ?", name)
    if not found:
        raise Damaged
    whole = _blob_hash(found[0][0])
    for number in found[0][1].split():
        packed = store.value("SELECT data FROM chunks WHERE id = ?", int(number))
        try:
            piece = zlib.decompress(packed or b"")
        except zlib.error:
            raise Damaged from None
        whole.update(piece)
        yield piece
    if whole.hexdigest() != name:
        raise Damaged


def load(store: Store, name: str) -> bytes | None:
    try:
        return b"".join(pieces(store, name))
    except Damaged:
        return None


def _blob_hash(size: int) -> "hashlib._Hash":
    return hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)


def _chunks(stream: BinaryIO) -> Iterator[bytes]:
    """Cuts at blank lines, so that an edit to a long text leaves most of its chunks alone."""
    rest = b""
    while rest := rest + stream.read(_LONGEST_CHUNK - len(rest)):
        end = rest.find(b"\n\n", _SHORTEST_CHUNK) + 1 or len(rest)
        yield rest[:end]
        rest = rest[end:]
