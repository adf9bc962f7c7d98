"""What every gate is handed."""

import os
import re
import shlex
import shutil
import sys
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from governed_agents import process
from governed_agents.baseline import Baseline, Change, Contents
from governed_agents.contract import TaskContract
from governed_agents.files import expand

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


@dataclass
class Work:
    contract: TaskContract
    root: Path
    baseline: Baseline | None
    deadline: float = float("inf")  # on the monotonic clock, for all commands together
    by_others: Collection[str] = ()  # files that someone else edited meanwhile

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

    def originals(self, names: Collection[str]) -> Contents:
        return {name: self.all_changes[name].before for name in names}

    def find_program(self, name: str) -> str | None:
        """On PATH, else beside our interpreter: a virtual environment need not be activated."""
        return shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent)

    def run(
        self, command: str | Sequence[str], folder: Path, env: Mapping[str, str] | None = None
    ) -> process.Completed:
        """Run in the work folder, or in a copy of it."""
        words = shlex.split(command) if isinstance(command, str) else list(command)
        # Bytecode is keyed by whole seconds, so ours could hide the worker's next edit.
        variables = {"PYTHONDONTWRITEBYTECODE": "1", "NO_COLOR": "1", **(env or {})}
        if folder != self.root:
            own_path = re.compile(rf"(^|=){re.escape(str(self.root))}(?=/|$)")
            words = [own_path.sub(lambda found: f"{found[1]}{folder}", word) for word in words]
            variables["PYTHONPATH"] = self._python_path(folder)
        while len(words) > 1 and _ASSIGNMENT.match(words[0]):
            name, _, value = words.pop(0).partition("=")
            variables[name] = f"{variables.get(name, '')} {value}" if "ADDOPTS" in name else value
        if "/" not in words[0] and "PATH" not in variables:
            words[0] = self.find_program(words[0]) or words[0]
        seconds = min(self.contract.timeout_seconds, max(0, self.deadline - time.monotonic()))
        return process.run(words, folder, seconds, env=variables)

    def _python_path(self, copy: Path) -> str:
        """Puts the copy ahead of an editable install, which points at the real folder."""
        inherited = os.environ.get("PYTHONPATH", "").replace(str(self.root), str(copy))
        is_package = any((copy / name).exists() for name in ("pyproject.toml", "setup.py"))
        sources = [str(copy / name) for name in ("src", "lib", "")] if is_package else []
        return os.pathsep.join(filter(None, [inherited, *sources]))
