"""Text that holds a secret and is needed again as it was, such as a contract's command.

It is encrypted under this machine's key, so a copy of the database or of an approval gives nothing
away. Whoever also has `hash.key` can read it.
"""

import hashlib

from ledger_gate.base.hashing import keyed_hash


def seal(data: bytes) -> str:
    tag = _tag(data)
    return f"{tag}:{_xor_keystream(data, tag).hex()}"


def unseal(sealed: str) -> bytes | None:
    """None if the key has changed since, or the text is damaged."""
    tag, _, encrypted = sealed.partition(":")
    try:
        data = _xor_keystream(bytes.fromhex(encrypted), tag)
    except ValueError:
        return None
    return data if _tag(data) == tag else None


def _tag(data: bytes) -> str:
    """Authenticates the data and is its nonce, as in SIV mode."""
    return keyed_hash(b"\xffseal tag" + data)


def _xor_keystream(data: bytes, tag: str) -> bytes:
    # The standard library has no cipher, and the hook path may import no other.
    stream = hashlib.shake_256(keyed_hash(b"\xffseal key" + tag.encode()).encode())
    return bytes(a ^ b for a, b in zip(data, stream.digest(len(data)), strict=True))
