"""Keeps resolving finite: cycles are cut, work is capped, and results are remembered."""

from collections.abc import Callable

from ledger_gate.ledger.references.values import MAX_ALTERNATIVES, Values

_MAX_DEPTH = 60
_MAX_STEPS = 3000  # for one use


class Budget:
    def __init__(self) -> None:
        self._known: dict[object, Values] = {}
        self._active: set[object] = set()
        self._steps = 0

    def is_active(self, key: object) -> bool:
        return key in self._active

    def afresh(self, work: Callable[[], Values]) -> Values:
        self._steps = 0
        try:
            return work()
        except RecursionError:  # a chain too long to follow leaves the use unresolved
            return []

    def once(self, key: object, work: Callable[[], Values], is_kept: bool = True) -> Values:
        if is_kept and key in self._known:
            return self._known[key]
        self._steps += 1
        if key in self._active or len(self._active) > _MAX_DEPTH or self._steps > _MAX_STEPS:
            return []
        self._active.add(key)
        try:
            found = work()[:MAX_ALTERNATIVES]
        finally:
            self._active.remove(key)
        if is_kept and (found or not self._active):
            self._known[key] = found
        return found
