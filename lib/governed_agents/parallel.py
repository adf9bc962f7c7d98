"""A parallel map that honours a deadline and Ctrl-C, which the standard pool's threads outlive."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_bounded(
    function: Callable[[Item], Result], items: Sequence[Item], workers: int, seconds: float
) -> list[Result | None]:
    """Results in order; None for an item that was not finished in time."""
    results: list[Result | None] = [None] * len(items)
    errors: list[Exception] = []
    positions = iter(range(len(items)))
    deadline = time.monotonic() + seconds

    def work() -> None:
        try:
            while time.monotonic() < deadline and (position := next(positions, None)) is not None:
                results[position] = function(items[position])
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=work, daemon=True) for _ in items[:workers]]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    if errors:
        raise errors[0]
    return results[:]
