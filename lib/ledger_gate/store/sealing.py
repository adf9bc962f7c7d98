"""Text that holds a secret and is needed again as it was, such as a contract's command.

It is encrypted under this machine's key, so a copy of the database or of an approval gives nothing
away. Whoever also has `hash.key` can read it. Hooks seldom seal, so the library loads on first use.
"""

from ledger_gate.base.hashing import keyed_hash


def seal(data: bytes) -> str:
    from cryptography.fernet import Fernet

    return Fernet(_key()).encrypt(data).decode()


def unseal(sealed: str) -> bytes | None:
    """None if the key has changed since, or the text is damaged."""
    from cryptography.fernet import Fernet, InvalidToken

    try:
        return Fernet(_key()).decrypt(sealed.encode())
    except InvalidToken:
        return None


def _key() -> bytes:
    from base64 import urlsafe_b64encode

    # No prompt or tool input starts with this byte, so no stored hash is ever the key.
    return urlsafe_b64encode(bytes.fromhex(keyed_hash(b"\xffseal key")))
