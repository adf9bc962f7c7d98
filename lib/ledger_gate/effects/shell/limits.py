"""Bounds on one analysis. They count work, not time, so a verdict never depends on load."""

from msgspec import Struct

MAX_STEPS = 30_000
MAX_DEPTH = 48
MAX_CHARACTERS = 8_000_000


class Unclear(Exception):
    """The command cannot be analysed; the message says why."""


class TooComplex(Unclear):
    """A bound was reached, which ends the whole analysis."""


class Budget(Struct):
    """Shared by a command and every script inside it. `with budget:` is one level of nesting."""

    steps: int = MAX_STEPS
    characters: int = MAX_CHARACTERS
    depth: int = 0

    def spend(self, steps: int = 1, characters: int = 0) -> None:
        self.steps -= steps
        self.characters -= characters
        if self.steps < 0 or self.characters < 0:
            raise TooComplex("it is too long to follow")

    def __enter__(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooComplex("it is nested too deeply to follow")

    def __exit__(self, *_: object) -> None:
        self.depth -= 1
