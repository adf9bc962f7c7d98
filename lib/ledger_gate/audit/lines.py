"""One audit line: what it says, and the hash that ties it to the line before."""

import codecs
import hashlib
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec

from ledger_gate.core.events import Kind
from ledger_gate.store.database import Row
from ledger_gate.store.journal import OUTCOMES, POLICY_CHANGE

FORMAT = 1
FIRST_PREV = "0" * 64
_BEFORE_HASH = b',"hash":"'
# Never the subject, the reason or a folder: they quote tool input.
_COPIED = (
    *("call_id", "team", "session_id", "agent_id", "event", "tool", "tool_use_id"),
    *("verdict", "rule", "mode", "policy_hash", "via", "client", *OUTCOMES),
)


class _Detail(msgspec.Struct):
    model: Any = None
    model_used: Any = None
    model_advised: Any = None
    reason: Any = None


class _Chained(msgspec.Struct):
    seq: int
    prev: str
    hash: str
    call_id: str
    time: datetime


class Link(NamedTuple):
    seq: int
    prev: str
    hash: str
    call_id: str
    at: float
    is_intact: bool


_decode_detail = msgspec.json.Decoder(_Detail).decode
_decode_chained = msgspec.json.Decoder(_Chained).decode


def facts_of(row: Row) -> dict[str, Any]:
    """All of a journal row that may be kept for long or sent elsewhere."""
    try:
        detail = _decode_detail(row["detail"])
    except msgspec.DecodeError:  # one damaged row must not stop the trail
        detail = _Detail()
    is_prompt = row["event"] == Kind.PROMPT
    return {
        "time": datetime.fromtimestamp(row["at"], UTC).isoformat(timespec="microseconds"),
        "developerId": row["developer"],
        **{name: row[name] for name in _COPIED},
        "policy_file": row["subject"] if row["event"] == POLICY_CHANGE else "",
        "input_hash": "" if is_prompt else row["input_hash"],
        "prompt_hash": row["input_hash"] if is_prompt else "",
        "model_advised": detail.model_advised or "",
        "model_reason": (detail.model_advised and detail.reason) or "",
        "model_used": detail.model_used or detail.model or "unknown",
    }


def seal(row: Row, seq: int, prev: str) -> tuple[bytes, str]:
    """The row's line, and its hash: the SHA-256 of the line without its `hash` field."""
    body = msgspec.json.encode({"format": FORMAT, "seq": seq, **facts_of(row), "prev": prev})
    digest = hashlib.sha256(body).hexdigest()
    return b'%s%s%s"}\n' % (body[:-1], _BEFORE_HASH, digest.encode()), digest


def bare(line: bytes) -> bytes:
    """The line without what an editor may have put around it."""
    return line.removeprefix(codecs.BOM_UTF8).strip()


def read_link(line: bytes) -> Link | None:
    """A line's place in the chain, or None if it is no audit line."""
    try:
        found = _decode_chained(line)
        at = found.time.timestamp()
    except (ValueError, OverflowError, RecursionError):
        return None
    body, _, ending = line.rpartition(_BEFORE_HASH)
    is_intact = ending == b'%s"}' % hashlib.sha256(body + b"}").hexdigest().encode()
    return Link(found.seq, found.prev, found.hash, found.call_id, at, is_intact)
