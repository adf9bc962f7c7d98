"""The lines of Gemini CLI's session files, which hold what its hook payloads leave out.

A message is written again, whole, each time that it changes.
"""

import contextlib
import os
from collections.abc import Iterator
from datetime import datetime
from glob import escape, glob
from typing import Any

import msgspec
from msgspec import Struct

from ledger_gate.clients.payloads import decode_with_halves
from ledger_gate.clients.transcripts import latest_lines_with
from ledger_gate.core.events import Event

SENT_BACK = "<ledger-gate>\n"  # opens the reason of a blocked stop, which returns as a prompt
DELEGATE = "invoke_agent"


class Call(Struct):
    id: str
    name: str
    args: dict[str, Any] = {}
    status: str = ""


class Line(Struct, rename="camel"):
    session_id: str = ""  # in the first line only
    id: str = ""
    type: str = ""
    timestamp: datetime | None = None
    content: Any = None
    tool_calls: list[Call] = []

    @property
    def at(self) -> float:
        return self.timestamp.timestamp() if self.timestamp else 0


_decode = msgspec.json.Decoder(Line).decode


def decode(line: bytes) -> Line:
    return decode_with_halves(_decode, line)


def latest_replies(event: Event) -> Iterator[Line]:
    """The model's newest message, and while that one waits for subagents, each of theirs."""
    if not (reply := _latest_reply(event.transcript_path)):
        return
    yield reply
    if any(call.name == DELEGATE for call in reply.tool_calls):
        folder = os.path.join(os.path.dirname(event.transcript_path), event.session_id)
        replies = map(_latest_reply, glob(f"{escape(folder)}/*.jsonl"))
        yield from (each for each in replies if each and each.at >= reply.at)


def _latest_reply(path: str) -> Line | None:
    for text in latest_lines_with(path, b'"type":"gemini"'):
        with contextlib.suppress(ValueError, RecursionError):
            if (line := decode(text)).type == "gemini":
                return line
    return None
