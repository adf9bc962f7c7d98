"""The report's rules and intervals, on outcomes whose truth is known."""

import random

import pytest
from msgspec.structs import replace

from ledger_gate.experiment import rates
from ledger_gate.experiment.changes import Change
from ledger_gate.experiment.plan import Arm, Outcome, Phase, Plan
from ledger_gate.experiment.records import SessionRow, Tally
from ledger_gate.experiment.report import build_report
from tests.experiment.simulation import BETTER, SCENARIOS, USUAL, Truth, endings, session

pytestmark = pytest.mark.in_process

PLAN = Plan(started_at=0, seed=1, sessions_per_arm=56)


def steady(a=USUAL, b=USUAL, c=USUAL, days=range(7, 35), each_day=2, phase=Phase.LIVE):
    """Ten-hour sessions that show exactly their arm's rates."""

    def tally(truth):
        searches, denials, edits = (round(rate * 10) for rate in truth[:3])
        return Tally(36_000, searches, 30, denials, edits, int(truth.share * 10**6), 10**6)

    return [
        SessionRow(phase, arm, days={day: tally(truth)})
        for arm, truth in zip(Arm, (a, b, c), strict=True)
        for day in days
        for _ in range(each_day)
    ]


def on_day(day, rows, **options):
    return build_report(PLAN, rows, PLAN.start_of(day) + 1, **options)


@pytest.mark.parametrize(("day", "earliest"), [(0, 35), (34, 35), (35, 42), (59, 63)])
def test_a_running_experiment_gives_the_dates_of_its_read_out(day, earliest):
    found = on_day(day, []).read_out
    assert (found.earliest, found.latest) == (PLAN.start_of(earliest), PLAN.start_of(63))
    assert on_day(63, []).read_out is None


SLOWER = BETTER._replace(edits=8.4)
QUIET = Truth(searches=0, denials=0)


@pytest.mark.parametrize(
    ("truths", "conclusion"),
    [
        ({"b": BETTER, "c": BETTER}, "adopt C"),
        ({"b": BETTER, "c": SLOWER}, "adopt B"),
        ({"b": SLOWER, "c": BETTER._replace(denials=6)}, "keep A"),
        ({"b": BETTER._replace(share=0.3), "c": BETTER._replace(searches=3)}, "keep A"),
        ({"b": USUAL, "c": BETTER._replace(edits=9.6)}, "inconclusive"),
        ({"a": QUIET, "c": QUIET._replace(share=0.1)}, "adopt C"),
    ],
)
def test_the_adoption_rule(truths, conclusion):
    assert on_day(35, steady(**truths)).conclusion == conclusion


def test_nothing_is_adopted_before_the_read_out_or_after_an_early_stop():
    rows = steady(c=BETTER)
    assert (on_day(34, rows).state, on_day(34, rows).conclusion) == ("A/B/C", "inconclusive")
    stopped = on_day(60, rows, ended_at=PLAN.start_of(30))
    assert (stopped.state, stopped.conclusion) == ("stopped", "inconclusive")


def test_a_read_out_at_a_chosen_week_must_be_surer():
    narrowly = steady(c=BETTER._replace(edits=10.05))
    assert on_day(35, narrowly).conclusion == "adopt C"
    longer, stopped_at = replace(PLAN, sessions_per_arm=600), PLAN.start_of(36)
    for rows, conclusion in ((narrowly, "inconclusive"), (steady(c=BETTER), "adopt C")):
        report = build_report(longer, rows, stopped_at, stopped_at)
        assert (report.state, report.day, report.conclusion) == ("stopped", 35, conclusion)


def test_too_few_sessions_extend_it_by_whole_weeks_to_56_days():
    slow = steady(c=BETTER, days=range(7, 70, 2), each_day=3)
    assert not on_day(48, slow).is_over
    assert (on_day(52, slow).state, on_day(52, slow).day) == ("finished", 49)
    few = steady(c=BETTER, days=range(7, 70, 8), each_day=1)
    assert not on_day(62, few).is_over
    assert (on_day(63, few).state, on_day(63, few).conclusion) == ("finished", "inconclusive")


@pytest.mark.parametrize(("edits", "aborts"), [(0, True), (7.1, True), (7.3, False)])
def test_one_week_under_60_percent_aborts(edits, aborts):
    rows = steady(days=range(7, 20)) + steady(b=Truth(edits=edits), days=range(20, 27))
    report = on_day(27, rows)
    assert (report.state, report.conclusion) == (
        ("aborted", "keep A") if aborts else ("A/B/C", "inconclusive")
    )


def test_the_sham_week_gives_the_noise_floor_and_nothing_else():
    sham = steady(b=Truth(edits=6), days=range(12), phase=Phase.SHAM)
    left_out = [SessionRow(Phase.LIVE, "C", "bypass", {8: Tally(10**7)})]
    changes = [Change("policy.json", PLAN.start_of(9)), Change("late", PLAN.start_of(36))]
    report = on_day(40, steady(c=BETTER) + sham + left_out, changes=changes)
    assert (report.conclusion, report.left_out) == ("adopt C", {"mode": 0, "bypass": 1})
    assert (report.noise_floor[Outcome.EDITS], report.noise_floor[Outcome.DENIALS]) == (2, 1)
    assert (report.sham_arms[Arm.A].sessions, report.arms[Arm.A].sessions) == (14, 56)
    assert report.changes == changes[:1]


def test_each_block_of_three_holds_every_arm_in_an_order_that_varies():
    blocks = [
        tuple(PLAN.draw("dev", "/repo", Phase.LIVE, 3 * block + place) for place in range(3))
        for block in range(60)
    ]
    assert {tuple(sorted(block)) for block in blocks} == {tuple(Arm)}
    assert len(set(blocks)) == 6


def test_intervals_cover_the_true_rate_although_sessions_differ():
    chance, covered = random.Random(0), 0
    for _ in range(500):
        tallies = [session(chance, USUAL) for _ in range(40)]
        found = rates.rate([(each.edits, each.active_seconds / 3600) for each in tallies], 0.95)
        covered += found.low < USUAL.edits < found.high
    assert 0.93 < covered / 500 < 0.99


def test_one_session_gives_no_interval_however_long_it_is():
    assert rates.rate([(10_000, 1000)], 0.95) == rates.Estimate(10)


def test_simulated_experiments_end_as_their_truth_deserves():
    """A small sample of what `python -m bench evidence_power` runs."""
    assert endings(*SCENARIOS["C is clearly better"], 30)["adopt C"] >= 24
    assert endings(*SCENARIOS["C halves the edit rate"], 10) == {"aborted": 10}
    assert endings(*SCENARIOS["B and C: edits just past the margin"], 100, 60)["adopt C"] <= 5
