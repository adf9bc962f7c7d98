"""What the client has written down about one subagent."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ledger_gate.clients.payloads import response_text
from ledger_gate.core.events import Event


def facts(event: Event) -> dict[str, Any]:
    """The note beside its transcript, which names its call and its worktree."""
    with contextlib.suppress(OSError, ValueError):
        noted = json.loads(Path(event.agent_transcript_path).with_suffix(".meta.json").read_bytes())
        return noted if isinstance(noted, dict) else {}
    return {}


def prompt(event: Event) -> str:
    first = next(_rows_given_to(event), {})
    return response_text(first.get("message", {}).get("content", ""))


def was_declined(event: Event) -> bool:
    """Whether the person answered No to one of its calls."""
    return any(row.get("toolDenialKind") == "user-rejected" for row in _rows_given_to(event))


def _rows_given_to(event: Event) -> Iterator[dict[str, Any]]:
    with contextlib.suppress(OSError), open(event.agent_transcript_path, "rb") as lines:
        for line in lines:
            with contextlib.suppress(ValueError, LookupError, TypeError):
                if (row := json.loads(line))["type"] == "user":
                    yield row
