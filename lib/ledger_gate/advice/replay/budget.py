"""The spending cap of a run, held also while calls run side by side."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Stopped(Exception):
    """The run starts no further call."""


class Budget:
    def __init__(self, cap_usd: float) -> None:
        self.cap_usd, self.spent_usd = cap_usd, 0.0
        self.stop_cause = ""
        self._reserved: list[float] = []
        self._highest_cost: dict[str, float] = {}
        self._changed = threading.Condition()

    def stop(self, cause: str) -> None:
        with self._changed:
            self.stop_cause = self.stop_cause or cause
            self._changed.notify_all()

    @contextmanager
    def reserve(self, model: str, most_usd: float) -> Iterator[Callable[[float], None]]:
        """Set aside the most that a call can cost. The block reports what it did cost."""
        amount = self._admit(model, most_usd)

        def charge(cost_usd: float) -> None:
            with self._changed:
                self.spent_usd += cost_usd
                self._highest_cost[model] = max(self._highest_cost.get(model, 0), cost_usd)

        try:
            yield charge
        finally:
            with self._changed:
                self._reserved.remove(amount)
                self._changed.notify_all()

    def _admit(self, model: str, most_usd: float) -> float:
        with self._changed:
            while not self.stop_cause:
                amount = max(most_usd, self._highest_cost.get(model, 0))
                fits = self.spent_usd + sum(self._reserved) + amount <= self.cap_usd
                # A model's first call waits its turn: until one is billed, its cost is a guess.
                if fits and (model in self._highest_cost or not self._reserved):
                    self._reserved.append(amount)
                    return amount
                if self._reserved:
                    self._changed.wait()
                else:
                    self.stop(
                        f"the next call could cost ${amount:.2f}, which would pass "
                        f"the budget of ${self.cap_usd:.2f}"
                    )
            raise Stopped
