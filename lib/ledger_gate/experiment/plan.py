"""What is fixed before the first session, so that no result can shape the rules."""

import hashlib
from enum import StrEnum
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

DAY = 86_400
WEEK_DAYS = 7

Days = Annotated[int, Meta(ge=28, le=56, multiple_of=WEEK_DAYS)]


class Arm(StrEnum):
    A = "A"  # hard
    B = "B"  # first-touch
    C = "C"  # advisory, with the repo brief


class Phase(StrEnum):
    SHAM = "A/A"  # arms are drawn, and all run hard
    LIVE = "A/B/C"


class Outcome(StrEnum):
    NAMED_SEARCHES = "tree_search_named"
    DENIALS = "denials"
    EDITS = "edits"
    CONTROL = "tree_search_after_read"
    LEDGER_SHARE = "ledger_share"


class Plan(Struct, frozen=True, kw_only=True):
    """Days are counted from `started_at`. The first week is A/A, and A/B/C follows."""

    format: int = 1
    started_at: float
    seed: int
    min_days: Days = 28
    max_days: Days = 56
    sessions_per_arm: Annotated[int, Meta(ge=10, le=1_000_000)] = 600
    outcomes: tuple[Outcome, ...] = tuple(Outcome)
    margin: Annotated[float, Meta(gt=1, le=1.6)] = 1.25  # the worst ratio that is still no worse
    negligible_per_hour: float = 0.1  # so many more searches or denials are no worse either
    confidence: float = 0.95
    abort_below: float = 0.6
    abort_confidence: float = 0.995

    @property
    def id(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:12]

    def day_at(self, moment: float) -> int:
        return int((moment - self.started_at) // DAY)

    def start_of(self, day: int) -> float:
        return self.started_at + day * DAY

    def phase_at(self, moment: float) -> Phase:
        return Phase.SHAM if self.day_at(moment) < WEEK_DAYS else Phase.LIVE

    def draw(self, developer: str, repo: str, phase: Phase, earlier: int) -> Arm:
        """The arm after `earlier` draws there. Each block of three holds every arm once."""
        block, place = divmod(earlier, len(Arm))

        def lot(arm: Arm) -> bytes:
            stratum = [str(self.seed), developer, repo, phase, block, arm]
            return hashlib.sha256(msgspec.json.encode(stratum)).digest()

        return sorted(Arm, key=lot)[place]
