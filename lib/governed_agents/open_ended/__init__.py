"""Checks for work that has no test suite: structure, then grounding, then a council."""

from dataclasses import dataclass

MAX_TEXT_CHARACTERS = 20 << 20


@dataclass(frozen=True)
class Reviewers:
    """The engine that fills the council's seats when we run it."""

    engine: str = "claude"
    model: str = ""
