"""Whole experiments with a known truth, for testing the report's rules and sizing a plan.

Sessions differ as real ones do: a log-normal length around 20 minutes, and for each outcome a
rate of their own, with a standard deviation of 70% of the mean.
"""

import random
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from ledger_gate.experiment.plan import WEEK_DAYS, Arm, Phase, Plan
from ledger_gate.experiment.records import SessionRow, Tally
from ledger_gate.experiment.report import build_report


class Truth(NamedTuple):
    """Rates per hour, and the ledger's share of result characters."""

    searches: float = 2
    denials: float = 4
    edits: float = 12
    share: float = 0.2


PLANNED_SESSIONS = Plan(started_at=0, seed=0).sessions_per_arm
USUAL = Truth()
BETTER = Truth(searches=1, denials=1, share=0.1)
# Each gives the truth of B and of C.
SCENARIOS = {
    "C is clearly better": (USUAL, BETTER),
    "B and C: edits just past the margin": (BETTER._replace(edits=12 * 0.799),) * 2,
    "B and C: searches just past the margin": (BETTER._replace(searches=2 * 1.251),) * 2,
    "B and C: the share does not fall": (BETTER._replace(share=0.2),) * 2,
    "C halves the edit rate": (USUAL, BETTER._replace(edits=6)),
}


def session(chance, truth):
    hours = min(chance.lognormvariate(-1.1, 0.9), 8)

    def count(rate):
        expected, events = rate * hours * chance.gammavariate(2, 0.5), 0
        while (expected := expected - chance.expovariate(1)) > 0:
            events += 1
        return events

    characters = int(hours * 200_000 * chance.gammavariate(4, 0.25)) + 1
    share = chance.betavariate(8 * truth.share, 8 * (1 - truth.share))
    counts = count(truth.searches), count(3), count(truth.denials), count(truth.edits)
    return Tally(hours * 3600, *counts, int(characters * share), characters)


@lru_cache(maxsize=16)
def arm_rows(seed, arm, truth, sessions):
    """One arm's sessions, spread over 28 days."""
    chance = random.Random(f"{seed} {arm}")
    return [
        SessionRow(Phase.LIVE, arm, days={WEEK_DAYS + chance.randrange(28): session(chance, truth)})
        for _ in range(sessions)
    ]


def ending(seed, b, c, sessions):
    """How one experiment ends: with its conclusion, or as `aborted`."""
    plan = Plan(started_at=0, seed=seed, sessions_per_arm=sessions)
    truths = zip(Arm, (USUAL, b, c), strict=True)
    rows = [row for arm, truth in truths for row in arm_rows(seed, arm, truth, sessions)]
    report = build_report(plan, rows, plan.start_of(70))
    return "aborted" if report.abort else report.conclusion.value


def endings(b, c, experiments, sessions=PLANNED_SESSIONS):
    return Counter(ending(seed, b, c, sessions) for seed in range(experiments))
