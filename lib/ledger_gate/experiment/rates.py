"""Rates and their ratios, with intervals that take the session as the unit of chance."""

import math
from collections.abc import Sequence
from statistics import NormalDist

from msgspec import Struct


class Estimate(Struct, frozen=True):
    """None stands for a value that the data do not give, or a bound that they do not set."""

    value: float | None = None
    low: float = 0
    high: float | None = None


def rate(sessions: Sequence[tuple[float, float]], confidence: float) -> Estimate:
    """The sum of counts over the sum of exposures, from one (count, exposure) for each session."""
    count = sum(each for each, _ in sessions)
    exposures = [exposure for _, exposure in sessions if exposure]
    total = sum(exposures)
    if not total:
        return Estimate()
    value = count / total
    if max(exposures) >= total:  # one session says nothing of how sessions differ
        return Estimate(value)
    if not count:
        return Estimate(0, 0, -math.log((1 - confidence) / 2) / total)
    # The jackknife: how far the rate moves when one session is left out.
    spread = sum(
        ((each - value * exposure) / (total - exposure)) ** 2 for each, exposure in sessions
    )
    # Sessions that happen to agree are still no surer than counting allows.
    relative_error = max(math.sqrt(spread) / value, 1 / math.sqrt(count))
    # A few long sessions can outweigh many short ones, and then only those few count.
    effective = total**2 / sum(exposure**2 for exposure in exposures)
    factor = math.exp(min(_student(confidence, max(effective - 1, 1)) * relative_error, 100))
    return Estimate(value, value / factor, value * factor)


def ratio(top: Estimate, bottom: Estimate) -> Estimate:
    """Bounds by the method of variance estimates recovery (MOVER), on the scale of logarithms."""
    if top.value is None or bottom.value is None:
        return Estimate()
    value = top.value / bottom.value if bottom.value else None
    if top.high is None or bottom.high is None:
        return Estimate(value)
    if not value:
        return Estimate(value, top.low / bottom.high, top.high / bottom.low if bottom.low else None)
    down = math.hypot(math.log(top.value / top.low), math.log(bottom.high / bottom.value))
    up = math.hypot(math.log(top.high / top.value), math.log(bottom.value / bottom.low))
    return Estimate(value, value * math.exp(-down), value * math.exp(up))


def excess(top: Estimate, bottom: Estimate) -> tuple[float, float]:
    """Bounds on how much greater the first rate is, by the same method."""
    if top.value is None or top.high is None or bottom.value is None or bottom.high is None:
        return -math.inf, math.inf
    difference = top.value - bottom.value
    return (
        difference - math.hypot(top.value - top.low, bottom.high - bottom.value),
        difference + math.hypot(top.high - top.value, bottom.value - bottom.low),
    )


def _student(confidence: float, freedom: float) -> float:
    """Student's two-sided quantile, by Fisher's expansion around the normal one."""
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term / freedom**power for power, term in enumerate(terms))
