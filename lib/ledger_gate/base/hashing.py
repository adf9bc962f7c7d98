"""The hash that is stored in place of a prompt or a tool's input."""

import hmac
import os
from functools import cache
from pathlib import Path

from ledger_gate.base.files import create_unless_present
from ledger_gate.base.paths import folders


def keyed_hash(data: bytes) -> str:
    """SHA-256 under a key that stays on this machine, so that short texts cannot be guessed."""
    return hmac.digest(_key(folders().state), data, "sha256").hex()


@cache
def _key(state: Path) -> bytes:
    path = state / "hash.key"
    try:
        if not path.exists():
            create_unless_present(path, os.urandom(32))
        return path.read_bytes()
    except OSError:
        return os.urandom(32)  # hashes then match only within this process, which stops no call
