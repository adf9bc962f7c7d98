"""What every gate is handed."""

import os
import re
import shlex
import shutil
import sys
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from governed_agents import process
from governed_agents.baseline import MAX_FILE_BYTES, Baseline, Change
from governed_agents.contract import TaskContract
from governed_agents.files import expand
from governed_agents.fingerprint import fingerprint
from governed_agents.gates.history import History, Past
from governed_agents.git import Git
from governed_agents.seen_runs import SeenRun, digest

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_ADDED_TO = ("PYTEST_ADDOPTS", "NODE_OPTIONS")


@dataclass
class Work:
    contract: TaskContract
    root: Path
    baseline: Baseline | None
    deadline: float = float("inf")  # on the monotonic clock, for all commands together
    by_others: Collection[str] = ()  # files that someone else edited meanwhile
    history: History | None = None

    @cached_property
    def all_changes(self) -> dict[str, Change]:
        return self.baseline.changes() if self.baseline else {}

    @cached_property
    def changes(self) -> dict[str, Change]:
        """The worker's own."""
        return {name: each for name, each in self.all_changes.items() if name not in self.by_others}

    @cached_property
    def required(self) -> list[str]:
        patterns = self.contract.required_files
        paths = (path for pattern in patterns for path in expand(self.root, pattern))
        return [os.path.relpath(path, self.root) for path in paths if path.is_file()]

    @property
    def promised(self) -> list[str]:
        """Required files, less the untouched ones that only a glob took in."""
        named = self.contract.required_files
        return [n for n in self.required if n in named or not self.baseline or n in self.changes]

    @property
    def delivered(self) -> bool:
        return not self.changes.keys().isdisjoint(self.required)

    @cached_property
    def old_names(self) -> set[str]:
        return self.baseline.names() if self.baseline else set()

    def old_text(self, name: str) -> str:
        if name in self.all_changes:
            return self.all_changes[name].texts[0]
        path = self.root / name
        is_readable = os.path.isfile(path) and path.stat().st_size <= MAX_FILE_BYTES
        return path.read_text(errors="replace") if is_readable else ""

    @cached_property
    def files_at_start(self) -> str:
        earlier = {name: change.before for name, change in self.all_changes.items()}
        return fingerprint(self.root, self.baseline.git, earlier) if self.baseline else ""

    def past(self, command: str) -> Past:
        if not (command and self.history and self.baseline):
            return Past()
        runs = self.history.store.runs(self.root, command)
        objective, start = self.contract.objective, self.files_at_start
        return Past.of(runs, self.history, self.baseline.commit, objective, start)

    def record(self, command: str, run: SeenRun) -> None:
        if history := self.history:
            if history.clean_commit:
                is_attempt = bool(self.baseline and self.baseline.commit != history.clean_commit)
            else:  # work inside a submodule shows as no change
                is_attempt = bool(self.all_changes) or (self.root / ".gitmodules").exists()
            task = digest(self.contract.objective) if is_attempt else ""
            files = fingerprint(self.root, self.baseline.git if self.baseline else Git())
            run = replace(run, task=task, commit=history.clean_commit)
            run = replace(run, files=files, files_at_start=self.files_at_start)
            history.store.record(self.root, command, run)

    def find_program(self, name: str) -> str | None:
        """On PATH, else beside our interpreter: a virtual environment need not be activated."""
        return shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent)

    def run(
        self, command: str | Sequence[str], env: Mapping[str, str] | None = None
    ) -> process.Completed:
        words = shlex.split(command) if isinstance(command, str) else list(command)
        # Bytecode is keyed by whole seconds, so ours could hide the worker's next edit.
        variables = {"PYTHONDONTWRITEBYTECODE": "1", "NO_COLOR": "1", **(env or {})}
        while len(words) > 1 and _ASSIGNMENT.match(words[0]):
            name, _, value = words.pop(0).partition("=")
            variables[name] = f"{variables.get(name, '')} {value}" if name in _ADDED_TO else value
        if "/" not in words[0] and "PATH" not in variables:
            words[0] = self.find_program(words[0]) or words[0]
        seconds = min(self.contract.timeout_seconds, max(0, self.deadline - time.monotonic()))
        return process.run(words, self.root, seconds, env=variables)
