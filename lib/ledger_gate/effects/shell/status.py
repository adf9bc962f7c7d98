"""How a step may end, and what each ending tells the steps that depend on it."""

from __future__ import annotations

from typing import TypeAlias

from msgspec import Struct

# The files that an ending shows not to be there, or None if that ending is not expected.
Missing: TypeAlias = frozenset[str] | None
NOTHING: frozenset[str] = frozenset()


class Status(Struct, frozen=True):
    on_success: Missing = NOTHING
    on_failure: Missing = None
    old_folder: str = ""  # where the shell still is if a `cd` that may fail does

    def negated(self) -> Status:
        return Status(self.on_failure or NOTHING, self.on_success or NOTHING)

    def and_then(self, step: Status) -> Status:
        return Status(
            _both(self.on_success, step.on_success),
            _either(self.on_failure, _both(self.on_success, step.on_failure)),
            self.old_folder or step.old_folder,
        )

    def or_else(self, step: Status) -> Status:
        return Status(
            _either(self.on_success, _both(self.on_failure, step.on_success)),
            _both(self.on_failure, step.on_failure),
            step.old_folder,
        )


SUCCEEDS = Status()
_BY_PROGRAM = dict.fromkeys(
    ("[", "test", "grep", "command", "which", "type"), Status(NOTHING, NOTHING)
) | {"false": Status(None, NOTHING)}


def expected_of(program: str) -> Status:
    """A test may end either way. Any other program is taken to succeed."""
    return _BY_PROGRAM.get(program, SUCCEEDS)


def _both(earlier: Missing, later: Missing) -> Missing:
    return None if later is None else later | (earlier or NOTHING)


def _either(one: Missing, other: Missing) -> Missing:
    if one is None or other is None:
        return other if one is None else one
    return one & other
