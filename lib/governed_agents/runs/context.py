"""One run's folder and config."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from governed_agents.documents import read_text
from governed_agents.engines.base import json_lines
from governed_agents.masking import masked
from governed_agents.results import CheckResult
from governed_agents.runs.config import RunConfig, parse_config

RECORD_VERSION = 1


class Effect(NamedTuple):
    """One thing that a shell command would do."""

    kind: str  # `run` a program; `read`, `write` or `delete` a path; `unknown`
    subject: str


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def state(self) -> Path:
        return self.path / "run.json"

    @property
    def events(self) -> Path:
        return self.path / "events.jsonl"

    @property
    def errors(self) -> Path:
        return self.path / "logs/errors.jsonl"

    @property
    def stream(self) -> Path:
        return self.path / "logs/engine.jsonl"

    @property
    def transcript(self) -> Path:
        return self.path / "transcript.md"

    @property
    def candidate_memory(self) -> Path:
        return self.path / "archive/candidate-memory.jsonl"

    @property
    def deliverables(self) -> Path:
        return self.path / "deliverables"

    @property
    def workspace(self) -> Path:
        return self.path / "workspace"

    def log(self, event: str, **fields: Any) -> None:
        append_record(self.events, masked({"event": event, **fields}))

    def log_result(self, result: CheckResult, **fields: Any) -> None:
        record = masked({"event": "governance", **result.to_dict(), **fields})
        append_record(self.events, record)
        if not result.passed:
            append_record(self.errors, record)

    def read_events(self) -> list[dict[str, Any]]:
        return read_records(self.events)


@dataclass(init=False)
class RunContext:
    """Without `config`, that of the folder's config.yaml."""

    run_dir: Path
    config: RunConfig
    # Reading shell is the caller's business. Without this, no command is allowed.
    shell_effects: Callable[[str], Iterable[Effect]] | None

    def __init__(
        self,
        run_dir: str | Path,
        config: RunConfig | None = None,
        shell_effects: Callable[[str], Iterable[Effect]] | None = None,
    ) -> None:
        self.run_dir = Path(run_dir).resolve()
        self.config = config or parse_config(read_text(self.folder.config))
        self.shell_effects = shell_effects

    @property
    def folder(self) -> RunFolder:
        return RunFolder(self.run_dir)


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
