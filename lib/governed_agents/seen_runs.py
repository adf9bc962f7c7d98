"""The record of complete runs of a command in a folder, which tells old failures from new ones.

Whoever sees a run through to its end may record it. The record holds no command, output or test
parameter as text, since any of them can carry a secret.
"""

import contextlib
import hashlib
import json
import os
import re
import shlex
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

FILE_NAME = "seen-runs.db"
_KEPT_SECONDS = 30 * 86_400
_KEPT_RUNS = 20  # of one command in one folder
_BUSY_SECONDS = 10
_PARAMETERS = re.compile(r"(?<=\w)\[.*\]$", re.S)
_SCHEMA = "CREATE TABLE IF NOT EXISTS runs (key TEXT NOT NULL, at REAL NOT NULL, run TEXT NOT NULL)"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def stored_id(test_id: str) -> str:
    """A test's full id as the record holds it."""
    return _PARAMETERS.sub(lambda found: f"[{digest(found[0])}]", test_id)


@dataclass(frozen=True)
class SeenRun:
    ended_at: float
    failed: dict[str, str]  # by `stored_id`, each with a digest of its reason
    executed: int | None = None
    passes: int = 0
    ran: list[str] | None = None  # test functions, where the runner names all of them
    task: str = ""  # a digest of the objective, if the run judged an attempt at one
    commit: str = ""  # if the folder is known to have held exactly this commit
    files: str = ""  # the folder's fingerprint as the run ended
    files_at_start: str = ""  # and as the work began, if the run judged any

    @classmethod
    def of(
        cls,
        ended_at: float,
        failures: Mapping[str, str],
        executed: int | None = None,
        passes: int = 0,
        ran: Iterable[str] | None = None,
    ) -> "SeenRun":
        """`failures` maps each full id to its reason, or to "". None at all means exit code 0."""
        failed = {stored_id(test): digest(reason) for test, reason in failures.items()}
        functions = None if ran is None else sorted({_PARAMETERS.sub("", test) for test in ran})
        return cls(ended_at, failed, executed, passes, functions)


class SeenRuns:
    """A record that cannot be read or written is no evidence, so it excuses nothing."""

    def __init__(self, path: Path | None = None) -> None:
        state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
        self.path = path or Path(state, "ledger-gate", FILE_NAME)

    def record(self, folder: Path, command: str, run: SeenRun) -> None:
        key = _key(folder, command)
        with contextlib.suppress(sqlite3.Error, OSError), self._open() as database:
            row = (key, run.ended_at, json.dumps(asdict(run)))
            database.execute("INSERT INTO runs VALUES (?, ?, ?)", row)
            database.execute(
                "DELETE FROM runs WHERE at < ? OR rowid IN"
                " (SELECT rowid FROM runs WHERE key = ? ORDER BY at DESC LIMIT -1 OFFSET ?)",
                (run.ended_at - _KEPT_SECONDS, key, _KEPT_RUNS),
            )

    def runs(self, folder: Path, command: str) -> list[SeenRun]:
        """Oldest first."""
        with contextlib.suppress(sqlite3.Error, OSError), self._open() as database:
            query = "SELECT run FROM runs WHERE key = ? ORDER BY at"
            rows = database.execute(query, (_key(folder, command),))
            return [SeenRun(**json.loads(text)) for (text,) in rows]
        return []

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            self.path.touch(mode=0o600, exist_ok=False)
        with contextlib.closing(sqlite3.connect(self.path, _BUSY_SECONDS)) as database, database:
            database.execute(_SCHEMA)
            yield database


def _key(folder: Path, command: str) -> str:
    return digest(json.dumps([os.path.realpath(folder), shlex.split(command)]))
