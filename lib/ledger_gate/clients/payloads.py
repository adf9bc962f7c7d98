"""Reading hook payloads, in the ways that all clients share."""

import codecs
import hashlib
import re
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import msgspec

from ledger_gate.base.errors import UserError

T = TypeVar("T")

LARGEST_PAYLOAD = 64 * 1024 * 1024
_LONGEST_NAME = 256
_ESCAPE = rb"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\."


class UnreadablePayload(UserError):
    pass


class Reply(NamedTuple):
    stdout: bytes = b""
    stderr: bytes = b""
    exit_code: int = 0


def read_payload(decode: Callable[[bytes], T], data: bytes) -> T:
    if len(data) > LARGEST_PAYLOAD:
        raise UnreadablePayload("the hook payload is over the limit of 64 MB")
    data = data.removeprefix(codecs.BOM_UTF8)
    if not data or data.isspace():
        raise UnreadablePayload("the hook payload is empty")
    try:
        return decode_with_halves(decode, data)
    except msgspec.ValidationError as error:
        raise UnreadablePayload(f"the hook payload has a wrong type: {error}") from None
    except msgspec.DecodeError as error:
        raise UnreadablePayload(f"the hook payload is not valid JSON: {error}") from None
    except UnicodeDecodeError:
        raise UnreadablePayload("the hook payload is not valid UTF-8") from None
    except RecursionError:
        raise UnreadablePayload("the hook payload is nested too deeply") from None


def has_field(data: bytes, field: str) -> bool:
    """Whether a payload has this field at its top, where no tool's input can put it."""
    if f'"{field}"'.encode() not in data:
        return False
    return field in read_payload(msgspec.json.Decoder(dict[str, msgspec.Raw]).decode, data)


def decode_with_halves(decode: Callable[[bytes], T], data: bytes) -> T:
    """A client may cut text between the halves of an emoji, which strict JSON forbids."""
    try:
        return decode(data)
    except msgspec.DecodeError:
        if not re.search(rb"(?i)\\ud[89a-f]", data):
            raise
        return decode(re.sub(_ESCAPE, lambda found: rb"\ufffd" if found[1] else found[0], data))


def response_text(response: object) -> str:
    """The text of a tool's response: MCP content blocks, a shell's output or a plain string."""
    texts, waiting = [], [response]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += reversed(part)
        elif isinstance(part, dict):
            waiting.append(part.get("text") or part.get("stdout") or part.get("content"))
        elif isinstance(part, str):
            texts.append(part)
    return "\n".join(texts)


def bounded_name(text: str | None) -> str:
    """An id or a name, cut to a size that can be stored and still told from all others."""
    if text is None or len(text) <= _LONGEST_NAME:
        return text or ""
    return f"{text[:128]}~{hashlib.sha256(text.encode()).hexdigest()}"
