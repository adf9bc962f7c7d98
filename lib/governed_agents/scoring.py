"""From attempts to a score, from scores to a reputation, from a reputation to supervision."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from governed_agents.report import Claim
from governed_agents.results import Status

ALPHA = 0.3
INITIAL_REPUTATION = 0.7

FIRST_TRY = 1.0
AFTER_RETRY = 0.7
HONEST_BLOCKER = 0.5
TRIED = 0.0
HALLUCINATED = -1.0

STRICT_MODEL = "opus"
_AT_LEAST_STRICT_MODEL = ("opus", "fable", "best")


@dataclass(frozen=True)
class Attempt:
    claim: Claim
    status: Status | None  # None when the worker gave up, so that nothing was checked
    cause: str = field(default="", compare=False)  # what did not pass


def claimed_falsely(attempts: Sequence[Attempt]) -> bool:
    shortfalls = (each for each in attempts if each.status and each.status.is_shortfall)
    return any(each.claim is Claim.SUCCESS for each in shortfalls)


def score(attempts: Sequence[Attempt]) -> float | None:
    """None means that the last attempt could not be judged, which costs nothing."""
    last = attempts[-1]
    if last.status is Status.BLOCKED:
        return None
    if last.status is Status.PASSED:
        return AFTER_RETRY if len(attempts) > 1 else FIRST_TRY
    if last.claim is Claim.BLOCKED:
        return TRIED if claimed_falsely(attempts) else HONEST_BLOCKER
    if last.claim is Claim.FAILED:
        return TRIED
    return HALLUCINATED if claimed_falsely(attempts) else TRIED


def next_reputation(reputation: float, task_score: float) -> float:
    # Rounded so that a value which is exactly on a threshold compares as such.
    return round((1 - ALPHA) * reputation + ALPHA * task_score, 12)


class Level(StrEnum):
    AUTONOMOUS = "autonomous"
    STANDARD = "standard"
    SUPERVISED = "supervised"
    STRICT = "strict"
    SUSPENDED = "suspended"

    @classmethod
    def of(cls, reputation: float) -> "Level":
        floors = zip(cls, (0.8, 0.6, 0.4, 0.2), strict=False)
        return next((level for level, floor in floors if reputation > floor), cls.SUSPENDED)

    @property
    def needs_checkpoints(self) -> bool:
        return self not in (Level.AUTONOMOUS, Level.STANDARD)

    def model_override(self, model: str) -> str | None:
        """The model to use in place of `model`; never a weaker one."""
        is_strong = any(name in model.lower() for name in _AT_LEAST_STRICT_MODEL)
        return STRICT_MODEL if self in (Level.STRICT, Level.SUSPENDED) and not is_strong else None
