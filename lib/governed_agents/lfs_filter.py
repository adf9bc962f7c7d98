"""Stands in for Git LFS's clean filter, so that a file that was only touched looks unchanged.

The real one writes in the repository and runs the extensions that it configures. This script only
works out each file's pointer. It speaks the long-running filter protocol of gitattributes(5).
"""

import hashlib
import sys
from collections.abc import Iterator

_VERSION = b"version https://git-lfs.github.com/spec/v1\n"
_LARGEST_POINTER = 1024


def _receive() -> Iterator[bytes]:
    """The packets up to the next flush."""
    while length := int(sys.stdin.buffer.read(4) or b"0", 16):
        yield sys.stdin.buffer.read(length - 4)


def _send(*packets: bytes) -> None:
    framed = (b"%04x%s" % (len(packet) + 4, packet) for packet in packets if packet)
    sys.stdout.buffer.write(b"".join(framed) + b"0000")
    sys.stdout.buffer.flush()


def _pointer(content: Iterator[bytes]) -> bytes:
    digest, size, start = hashlib.sha256(), 0, b""
    for packet in content:
        digest.update(packet)
        size += len(packet)
        start += packet[: _LARGEST_POINTER - len(start)]
    if size == 0 or (size < _LARGEST_POINTER and start.startswith(_VERSION)):
        return start  # an empty file, or one that was never downloaded, is its own pointer
    return _VERSION + f"oid sha256:{digest.hexdigest()}\nsize {size}\n".encode()


def main() -> None:
    for greeting in ((b"git-filter-server\n", b"version=2\n"), (b"capability=clean\n",)):
        list(_receive())
        _send(*greeting)
    while list(_receive()):
        pointer = _pointer(_receive())
        _send(b"status=success\n")
        _send(pointer)
        _send()


if __name__ == "__main__":
    main()
