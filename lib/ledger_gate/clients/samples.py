"""What a client would have left on disk, for the demo."""

import json
from datetime import UTC, datetime

from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import folders


def write_transcript(session_id: str, prompt: str) -> None:
    """A Claude Code session in which a person has just typed this prompt."""
    message = {"role": "user", "content": prompt}
    line = {"type": "user", "timestamp": datetime.now(UTC).isoformat(), "message": message}
    path = folders().user.host / "projects" / "sample" / f"{session_id}.jsonl"
    write_atomically(path, f"{json.dumps(line)}\n".encode())
