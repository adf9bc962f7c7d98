"""Comparing texts without what a formatter changes."""

from ledger_gate.workspace import contents
from ledger_gate.workspace.store import Store
from ledger_gate.workspace.versions import Version

_LAYOUT = b" \t\r\"',;"
_LONGEST_COMPARED = 1024 * 1024


def is_all_that_differs(store: Store, one: Version, other: Version) -> bool:
    """Where a formatter wraps a line, it may also add brackets."""
    texts = [_text(store, one), _text(store, other)]
    bare = {text.translate(None, _LAYOUT + b"\n()") for text in texts if text}
    return all(texts) and len(bare) == 1


def lines_of(store: Store, version: Version | None) -> set[bytes] | None:
    text = _text(store, version)
    return None if text is None else lines_in(text)


def lines_in(text: bytes) -> set[bytes]:
    return set(text.translate(None, _LAYOUT).split(b"\n")) - {b""}


def _text(store: Store, version: Version | None) -> bytes | None:
    if version is None or (size := contents.size_of(store, version.content)) is None:
        return None
    return contents.load(store, version.content) if size <= _LONGEST_COMPARED else None
