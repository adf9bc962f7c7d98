"""A run's folder from its creation to its last word in run.json."""

import contextlib
import fcntl
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from governed_agents.engines.base import json_lines
from governed_agents.masking import masked
from governed_agents.runs.context import RunFolder


@contextlib.contextmanager
def new_run(runs_dir: Path) -> Iterator[RunFolder]:
    """A fresh folder with every record in place. It is locked for as long as the run lives."""
    runs_dir.mkdir(parents=True, exist_ok=True)
    name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}"
    folder = RunFolder(runs_dir.resolve() / name)
    folder.path.mkdir(mode=0o700)
    folder.deliverables.mkdir()
    folder.workspace.mkdir()
    for path in (folder.config, folder.errors, folder.candidate_memory, folder.transcript):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    with folder.events.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


def write_state(folder: RunFolder, state: dict[str, Any]) -> None:
    draft = folder.state.with_name(".run.json.new")
    draft.write_text(json.dumps(masked(state), indent=2) + "\n")
    draft.replace(folder.state)


def log_engine_line(folder: RunFolder, line: str) -> None:
    """Masked before it is written, so that a run that is killed leaves no secret."""
    for event in json_lines(line):
        with folder.stream.open("a") as stream:
            stream.write(f"{json.dumps(masked(event))}\n")


def read_state(run_dir: Path) -> dict[str, Any]:
    """run.json. A run whose process was killed outright reads as interrupted."""
    folder = RunFolder(run_dir)
    with folder.events.open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            is_alive = False
        except BlockingIOError:
            is_alive = True
        state: dict[str, Any] = json.loads(folder.state.read_bytes())
    if state["state"] == "running" and not is_alive:
        state["state"] = "interrupted"
    return state
