"""Builds or updates a root's index on all cores. Queries and hooks run this as a process."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from filelock import FileLock, Timeout

from ledger_gate.base.errors import UserError
from ledger_gate.config.settings import config
from ledger_gate.ledger.index import Index
from ledger_gate.ledger.recovery import rebuilding_if_damaged
from ledger_gate.ledger.roots import Root, open_root, prune_cache

_MAX_WORKERS = 8  # the one process that writes the database keeps up with about this many
# Files change during a long pass, so another one follows it.
_LONG_PASS_SECONDS = 2
_PASSES = 3
_MANY_FILES = 1000
_QUERY_PATIENCE_SECONDS = 5

Progress = Callable[[int, int], None]
"""Told how many files there are in all, and how many more of them are done."""


class Built(NamedTuple):
    root: str
    files: int
    parsed: int
    reused: int
    removed: int
    seconds: float


def build(root: Root, progress: Progress | None = None, patience: float = -1) -> Built:
    """Raises `Timeout` if another build of the repository outlasts `patience` seconds."""
    started = time.perf_counter()

    def work() -> Built:
        with (
            closing(Index(root, config().ledger.max_files)) as index,
            FileLock(index.file.with_suffix(".lock"), timeout=patience),
        ):
            parsed, reused, removed = _update(index, progress or (lambda _total, _done: None))
            seconds = round(time.perf_counter() - started, 3)
            return Built(root.path, index.file_count, parsed, reused, removed, seconds)

    prune_cache()
    return rebuilding_if_damaged(root, work)


def _update(index: Index, progress: Progress) -> tuple[int, int, int]:
    parsed = removed = 0
    for _ in range(_PASSES):
        started = time.monotonic()
        changes = index.changes()
        index.writer.remove(changes.removed)
        unknown = changes.changed and index.writer.adopt(changes.changed, index.stamped_at)
        new = dict(index.permitted(unknown)) if unknown else {}
        removed += len(changes.removed)
        parsed += len(new)
        if new:
            index.writer.add(new, index.stamped_at, _worker_count(), partial(progress, parsed))
        if time.monotonic() - started < _LONG_PASS_SECONDS:
            break
    index.writer.sweep()
    if parsed > _MANY_FILES and parsed * 2 > index.file_count:
        index.writer.compact()
    return parsed, index.writer.reused, removed


def _worker_count() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return min(_MAX_WORKERS, len(usable(0)) if usable else os.cpu_count() or 1)


if __name__ == "__main__":
    try:
        with suppress(Timeout):
            build(open_root(sys.argv[1]), patience=_QUERY_PATIENCE_SECONDS)
    except UserError as error:
        sys.exit(str(error))
