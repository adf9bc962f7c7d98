"""Each arm's outcomes over a span of days, held against A's."""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import astuple

from ledger_gate.experiment.plan import Arm, Outcome, Plan
from ledger_gate.experiment.rates import Estimate, excess, rate, ratio
from ledger_gate.experiment.records import Tally

Sessions = Sequence[dict[int, Tally]]

_HOUR = 3600
_FEWEST_SESSIONS = 10  # below this the intervals cannot be relied on
_COUNT_AND_EXPOSURE: dict[Outcome, Callable[[Tally], tuple[float, float]]] = {
    Outcome.NAMED_SEARCHES: lambda each: (each.named_searches, each.active_seconds / _HOUR),
    Outcome.DENIALS: lambda each: (each.denials, each.active_seconds / _HOUR),
    Outcome.EDITS: lambda each: (each.edits, each.active_seconds / _HOUR),
    Outcome.CONTROL: lambda each: (each.searches_after_read, each.active_seconds / _HOUR),
    Outcome.LEDGER_SHARE: lambda each: (each.ledger_characters, each.result_characters),
}


class Finding(StrEnum):
    """How a condition of the adoption rule stands. Worst first."""

    FAILED = "failed"
    UNCLEAR = "unclear"
    MET = "met"


class Measure(Struct):
    rate: Estimate  # per active session-hour; the ledger's share is a fraction
    ratio_to_a: Estimate | None = None
    finding: Finding | None = None  # None for A itself, and for the control


class ArmResult(Struct):
    sessions: int
    active_hours: float
    outcomes: dict[Outcome, Measure]
    finding: Finding | None  # the worst of its outcomes' findings


def compare(
    plan: Plan, by_arm: Mapping[Arm, Sessions], days: range, confidence: float
) -> dict[Arm, ArmResult]:
    results = {arm: _measured(_totals(by_arm[arm], days), confidence) for arm in Arm}
    usual = results[Arm.A]
    for result in (results[Arm.B], results[Arm.C]):
        is_enough = min(result.sessions, usual.sessions) >= _FEWEST_SESSIONS
        for outcome, measure in result.outcomes.items():
            base = usual.outcomes[outcome].rate
            measure.ratio_to_a = ratio(measure.rate, base)
            if outcome is not Outcome.CONTROL:
                found = _judge(plan, outcome, measure.rate, base)
                measure.finding = found if is_enough else Finding.UNCLEAR
        findings = {measure.finding for measure in result.outcomes.values()}
        result.finding = next(finding for finding in Finding if finding in findings)
    return results


def edits_ratio(own: Sessions, usual: Sessions, days: range, confidence: float) -> Estimate:
    top, bottom = (_rate(Outcome.EDITS, _totals(each, days), confidence) for each in (own, usual))
    return ratio(top, bottom)


def noise_floor(sham_arms: Mapping[Arm, ArmResult]) -> dict[Outcome, float | None]:
    floors: dict[Outcome, float | None] = {}
    for outcome in Outcome:
        rates = [result.outcomes[outcome].rate.value or 0 for result in sham_arms.values()]
        floors[outcome] = max(rates) / min(rates) if min(rates) else None
    return floors


def _totals(sessions: Sessions, days: range) -> list[Tally]:
    """One tally for each session that was active in those days."""
    totals = []
    for by_day in sessions:
        if within := [tally for day, tally in by_day.items() if day in days]:
            columns = zip(*map(astuple, within), strict=True)
            total = within[0] if len(within) == 1 else Tally(*map(sum, columns))
            totals += [total] if total.active_seconds else []
    return totals


def _measured(totals: list[Tally], confidence: float) -> ArmResult:
    outcomes = {outcome: Measure(_rate(outcome, totals, confidence)) for outcome in Outcome}
    hours = sum(total.active_seconds for total in totals) / _HOUR
    return ArmResult(len(totals), hours, outcomes, None)


def _rate(outcome: Outcome, totals: list[Tally], confidence: float) -> Estimate:
    return rate(list(map(_COUNT_AND_EXPOSURE[outcome], totals)), confidence)


def _judge(plan: Plan, outcome: Outcome, own: Estimate, usual: Estimate) -> Finding:
    # Edits must not fall and the others must not rise, so for edits the ratio is turned over.
    worse = ratio(usual, own) if outcome is Outcome.EDITS else ratio(own, usual)
    limit = 1 if outcome is Outcome.LEDGER_SHARE else plan.margin
    is_within, is_beyond = worse.high is not None and worse.high < limit, worse.low > limit
    if outcome in (Outcome.NAMED_SEARCHES, Outcome.DENIALS):
        # No ratio can be pinned down for something that hardly ever happens.
        least, most = excess(own, usual)
        is_within |= most < plan.negligible_per_hour
        is_beyond &= least > plan.negligible_per_hour
    if is_within:
        return Finding.MET
    return Finding.FAILED if is_beyond else Finding.UNCLEAR
