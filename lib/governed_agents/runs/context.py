"""One run's folder and config."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from governed_agents.documents import read_text
from governed_agents.engines.base import json_lines
from governed_agents.masking import masked
from governed_agents.results import CheckResult
from governed_agents.runs.config import RunConfig, parse_config

RECORD_VERSION = 1
READY_EVENT = "sandbox_ready"  # logged by the hooks, to prove that the engine runs them


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.yaml"
        self.state = path / "run.json"
        self.events = path / "events.jsonl"
        self.errors = path / "logs/errors.jsonl"
        self.stream = path / "logs/engine.jsonl"
        self.transcript = path / "transcript.md"
        self.candidate_memory = path / "archive/candidate-memory.jsonl"
        self.deliverables = path / "deliverables"
        self.workspace = path / "workspace"

    def log(self, event: str, **fields: Any) -> None:
        append_record(self.events, masked({"event": event, **fields}))

    def log_result(self, result: CheckResult, **fields: Any) -> None:
        record = masked({"event": "governance", **result.to_dict(), **fields})
        append_record(self.events, record)
        if not result.passed:
            append_record(self.errors, record)

    def read_events(self) -> list[dict[str, Any]]:
        return read_records(self.events)


class RunContext:
    """Without `config`, that of the folder's config.yaml."""

    def __init__(self, run_dir: str | Path, config: RunConfig | None = None) -> None:
        self.run_dir = Path(run_dir).resolve()
        self.folder = RunFolder(self.run_dir)
        self.config = config or parse_config(read_text(self.folder.config))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def append_record(path: Path, record: dict[str, Any]) -> None:
    """One write a line, so that parallel hooks never interleave."""
    line = json.dumps({"version": RECORD_VERSION, "at": now(), **record}).encode() + b"\n"
    with path.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        is_open_line = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write(b"\n" + line if is_open_line else line)


def read_records(path: Path) -> list[dict[str, Any]]:
    return list(json_lines(path.read_text("utf-8-sig", "replace"))) if path.is_file() else []
