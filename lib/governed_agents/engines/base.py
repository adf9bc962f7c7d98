"""What every engine is asked, and what it answers."""

import contextlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from governed_agents.process import Completed


@dataclass(frozen=True)
class EngineRequest:
    prompt: str
    cwd: Path
    model: str = ""  # empty: the engine's own choice
    timeout: float = 900
    is_reviewer: bool = False  # reads only the prompt: no hooks, no transcript, no further agent
    allowed_commands: Sequence[str] = ()  # shell commands that a worker may run unasked
    arguments: Sequence[str] = ()  # added to the command line
    env: Mapping[str, str] = field(default_factory=dict)
    on_line: Callable[[str], None] | None = None  # gets the output as it comes


@dataclass(frozen=True)
class EngineReply:
    text: str = ""  # the agent's last message
    fault: str = ""
    model: str = ""
    cost_usd: float | None = None
    process: Completed | None = None


@dataclass(frozen=True)
class Engine:
    program: str
    package: str
    arguments: Callable[[EngineRequest], list[str]]
    read: Callable[[Completed], EngineReply]
    default_model: str = ""
    prepare: Callable[[EngineRequest], EngineRequest] = lambda request: request


def json_lines(text: str) -> Iterator[dict[str, Any]]:
    for line in text.split("\n"):
        with contextlib.suppress(ValueError, RecursionError):
            if line.startswith("{"):
                yield json.loads(line)


def no_answer(done: Completed) -> EngineReply:
    return EngineReply(fault=f"gave no answer (exit code {done.exit_code}): {done.tail[-500:]}")
