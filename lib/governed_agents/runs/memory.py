"""What a run remembers. By default a note is only a candidate, which no later run sees."""

import contextlib
import json
import pkgutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from governed_agents.documents import DocumentError
from governed_agents.runs.config import Memory
from governed_agents.runs.context import RunContext, append_record
from governed_agents.secrets import redact

MAX_NOTE_CHARACTERS = 4000
_RECALLED_NOTES = 50


@runtime_checkable
class MemoryProvider(Protocol):
    def recall(self, task: str) -> list[str]:
        """The notes to show an agent that starts on this task."""

    def store(self, note: str, run_id: str) -> None: ...


@dataclass(frozen=True)
class FileMemory:
    path: Path

    def recall(self, task: str) -> list[str]:
        lines = (
            self.path.read_text("utf-8-sig", "replace").split("\n") if self.path.exists() else []
        )
        notes = [self._note(line, number) for number, line in enumerate(lines, 1) if line.strip()]
        return notes[-_RECALLED_NOTES:]

    def store(self, note: str, run_id: str) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        append_record(self.path, {"run_id": run_id, "note": note})

    def _note(self, line: str, number: int) -> str:
        with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
            if isinstance(note := json.loads(line)["note"], str):
                return note
        raise DocumentError(f'{self.path}: line {number} is not of the form {{"note": "text"}}')


def open_provider(memory: Memory, source: Path) -> MemoryProvider:
    """`source` is the folder of the user's config file, where a provider's module may be."""
    path = source / Path(memory.path).expanduser()
    if memory.provider.lower() == "file":
        return FileMemory(path)
    if str(source) not in sys.path:
        sys.path.append(str(source))
    try:
        provider = pkgutil.resolve_name(memory.provider)(path)
    except Exception as error:  # the user's own code may raise anything
        raise DocumentError(f"`memory.provider` {memory.provider} cannot load: {error}") from error
    if not isinstance(provider, MemoryProvider):
        raise DocumentError(f"`memory.provider` {memory.provider} lacks `recall` or `store`")
    return provider


def remember(context: RunContext, source: Path, note: str) -> str:
    """Keep a note as the config says, and return what to tell the agent."""
    mode, folder = context.config.memory.write_mode, context.folder
    if mode == "off":
        raise ValueError("memory writes are off in this run")
    if not 0 < len(note.strip()) <= MAX_NOTE_CHARACTERS:
        raise ValueError(f"a note has 1 to {MAX_NOTE_CHARACTERS} characters")
    is_direct = mode == "direct"
    candidates = FileMemory(folder.candidate_memory)
    provider = open_provider(context.config.memory, source) if is_direct else candidates
    provider.store(redact(note.strip()), folder.path.name)
    folder.log("memory_written", write_mode=mode)
    return "Stored." if is_direct else "Kept as a candidate, for the user to review."
