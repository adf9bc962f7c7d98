"""Parses files into documents, always in child processes with limits on memory and time.

A parser cannot be interrupted everywhere, and some input makes it take gigabytes. Such a file ends
only its worker, and is indexed as plain text.
"""

import fcntl
import gc
import os
import pickle
import resource
import select
import signal
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import BinaryIO

from ledger_gate.base.faults import log_bug
from ledger_gate.ledger.database import Document, Parsed
from ledger_gate.ledger.documents import build, warm_up
from ledger_gate.ledger.file_kinds import role_of, suffix_of
from ledger_gate.ledger.sources import size_of

_BATCH_BYTES = 50_000
_BYTES_PER_FILE = 1000  # what opening a file costs, as if it were text
_PIPE_BYTES = 1 << 20  # how far a worker may run ahead of the database
_URGENT_SECONDS = 1
_LOW_PRIORITY = 10
_MAX_GROWTH_BYTES = 200 << 20
# A child of the threaded server can inherit a held lock, and then uses no time on its own clock.
_STALL_SECONDS = 60.0
_BASE_SECONDS = 1
_SECONDS_PER_BYTE = 4e-6


def build_all(root: str, paths: list[str], workers: int) -> Iterator[Parsed]:
    # Source comes first because early queries want it; one language at a time loads less.
    paths = sorted(paths, key=lambda path: (role_of(path) != "source", suffix_of(path)))
    batches = list(_batches(root, paths))
    warm_up()
    with ExitStack() as stack:
        busy = [
            stack.enter_context(closing(_Worker(root, batches[number::workers])))
            for number in range(min(workers, len(batches)))
        ]
        while busy := [worker for worker in busy if worker.batches]:
            ready, _, _ = select.select(busy, [], [], _STALL_SECONDS)
            if not ready:
                for worker in busy:
                    worker.kill()
            yield [item for worker in ready for item in worker.receive()]


def _batches(root: str, paths: list[str]) -> Iterator[list[str]]:
    """A large file goes alone, so that a failure names it without a second try."""
    batch: list[str] = []
    size = 0
    for path in paths:
        cost = _BYTES_PER_FILE + size_of(root, path)
        if batch and size + cost > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(path)
        size += cost
    if batch:
        yield batch


class _Worker:
    """Answers its batches in order, so the first one left is the one that ended it."""

    def __init__(self, root: str, batches: list[list[str]]) -> None:
        self._root = root
        self.batches = deque(batches)
        self._start()

    def fileno(self) -> int:
        return self._results.fileno()

    def receive(self) -> Parsed:
        batch = self.batches.popleft()
        with suppress(EOFError, pickle.UnpicklingError):
            built: Parsed = pickle.load(self._results)
            return built
        self.close()
        if len(batch) > 1:
            self.batches.extendleft([path] for path in batch)
        self._start()
        return [] if len(batch) > 1 else [(batch[0], build(self._root, batch[0], is_plain=True))]

    def close(self) -> None:
        if not self._results.closed:
            self._results.close()
            self.kill()
            with suppress(ChildProcessError):
                os.waitpid(self._pid, 0)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGKILL)

    def _start(self) -> None:
        reading, writing = os.pipe()
        if sys.platform == "linux":
            with suppress(OSError):
                fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        with open(writing, "wb") as sent:
            self._pid: int = os.fork()
            if not self._pid:
                try:
                    os.close(reading)  # so that a write fails once the parent is gone
                    _work(self._root, self.batches, sent)
                except (MemoryError, BrokenPipeError):
                    pass
                except Exception as error:
                    log_bug("parsing a file for the ledger", error)
                finally:
                    os._exit(0)
        self._results: BinaryIO = os.fdopen(reading, "rb")


def _work(root: str, batches: deque[list[str]], results: BinaryIO) -> None:
    gc.disable()  # parsing makes no cycles
    limit_this_process()
    for batch in batches:
        # Somebody waits for a short build. A long one must give way to hooks and the user's work.
        if time.process_time() > _URGENT_SECONDS:
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, 0, _LOW_PRIORITY)
        results.write(pickle.dumps([(path, _build_in_time(root, path)) for path in batch]))
        results.flush()


def _build_in_time(root: str, path: str) -> Document | None:
    allow_time_for(size_of(root, path))
    return build(root, path)


def allow_time_for(size: int) -> None:
    signal.setitimer(signal.ITIMER_PROF, _BASE_SECONDS + _SECONDS_PER_BYTE * size)


def limit_this_process() -> None:
    """Only Linux enforces the limit on memory. Elsewhere the limit on time is what bounds it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError, ValueError):
        pages = int(Path("/proc/self/statm").read_bytes().split()[0])
        limit = pages * resource.getpagesize() + _MAX_GROWTH_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
