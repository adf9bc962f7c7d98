"""Parses files into documents, on several cores when there are enough of them."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from contextlib import suppress
from itertools import islice

from ledger_gate.ledger.database import Document
from ledger_gate.ledger.documents import build
from ledger_gate.ledger.file_kinds import role_of, suffix_of
from ledger_gate.ledger.sources import size_of

_BATCH_BYTES = 100_000
_BYTES_PER_FILE = 1000  # what opening a file costs, as if it were text
_BATCHES_AHEAD = 12
_URGENT_SECONDS = 1
_LOW_PRIORITY = 10

Built = list[tuple[str, Document | None]]


def build_all(root: str, paths: list[str], workers: int) -> Iterator[Built]:
    # Source comes first because early queries want it; one language at a time loads less.
    paths = sorted(paths, key=lambda path: (role_of(path) != "source", suffix_of(path)))
    batches = list(_batches(root, paths))
    if workers < 2 or len(batches) < 3:
        yield from (_build_batch(root, batch) for batch in batches)
        return
    waiting = iter(batches)
    running: set[Future[Built]] = set()
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(workers, context, initializer=_prepare_worker) as pool:
        while True:
            # The bound keeps memory flat when the workers outrun the database.
            more = islice(waiting, workers * _BATCHES_AHEAD - len(running))
            running |= {pool.submit(_build_in_worker, root, batch) for batch in more}
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield [item for future in done for item in future.result()]


def _batches(root: str, paths: list[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for path in paths:
        batch.append(path)
        size += _BYTES_PER_FILE + size_of(root, path)
        if size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _build_batch(root: str, paths: list[str]) -> Built:
    return [(path, build(root, path)) for path in paths]


def _build_in_worker(root: str, paths: list[str]) -> Built:
    # Somebody waits for a short build. A long one must give way to hooks and to the user's work.
    if time.process_time() > _URGENT_SECONDS:
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, 0, _LOW_PRIORITY)
    return _build_batch(root, paths)


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # parsing makes no cycles
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    """A worker whose parent was killed would wait for ever, holding the index's lock."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
