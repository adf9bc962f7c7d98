"""From outcomes to a routing table: for each category, the cheapest model that is good enough."""

import math
import time
from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

import msgspec
from msgspec import Struct

from governed_agents.results import Status
from governed_agents.scoring import FIRST_TRY
from ledger_gate.advice.fingerprint import Category, fingerprint
from ledger_gate.advice.prices import PriceList, price_list
from ledger_gate.advice.replay.attempts import saved_attempts
from ledger_gate.advice.routing import ROUTING, Bucket, Route, RoutingTable, route_in
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json
from ledger_gate.config.models import family_of, rung_of
from ledger_gate.verify.records import history

_Z_95 = 1.96
_MOST_CONTRACTS = 10_000


class Outcome(NamedTuple):
    category: Category
    model: str
    passed: bool
    cost_usd: float | None  # None for a verified contract, which cost the replay nothing


class PassRate(Struct, frozen=True, rename="camel"):
    category: Category
    model: str
    samples: int
    verified: int  # how many of the samples are verified contracts
    passed: int
    verified_passed: int
    pass_rate: float
    interval: tuple[float, float]
    mean_cost_usd: float | None


class RouteChange(Struct, frozen=True):
    before: Route
    after: Route


class Boundaries(Struct, rename="camel"):
    threshold: float
    min_samples: int
    buckets: dict[Category, Bucket]
    evidence: list[PassRate]
    published: bool
    # What publishing makes of the user's own table.
    table: Json = {}
    changes: list[RouteChange] = []
    pinned: list[Category] = []  # these stay as they are


def pass_rates() -> list[PassRate]:
    """Each model's record in each category, the cheapest model first."""
    prices = price_list()
    groups: defaultdict[tuple[Category, str], list[Outcome]] = defaultdict(list)
    for outcome in _outcomes(prices):
        groups[outcome.category, outcome.model].append(outcome)
    ordered = sorted(groups, key=lambda key: (key[0], _cost_rank(key[1], prices)))
    return [_pass_rate(*key, groups[key]) for key in ordered]


def boundaries(
    threshold: float | None = None,
    min_samples: int | None = None,
    *,
    publish: bool = False,
    author: str = "",
) -> Boundaries:
    if threshold is not None and not 0 <= threshold <= 1:
        raise UserError(f"The threshold is a pass rate from 0 to 1, not {threshold}.")
    if min_samples is not None and min_samples < 1:
        raise UserError(f"The least number of samples must be at least 1, not {min_samples}.")
    table, evidence = ROUTING.current().value, pass_rates()
    threshold = table.threshold if threshold is None else threshold
    min_samples = min_samples or table.min_samples
    good = [one for one in evidence if one.samples >= min_samples and one.pass_rate >= threshold]
    buckets = {
        category: _bucket([one for one in good if one.category is category], table)
        for category in dict.fromkeys(one.category for one in good)
    }
    found = Boundaries(threshold, min_samples, buckets, evidence, publish and bool(evidence))
    _preview(found)
    if found.published:
        ROUTING.update(lambda written: write_boundaries(found, written), author=author)
    return found


def _preview(found: Boundaries) -> None:
    own = ROUTING.own()
    found.table = own.as_written()
    found.table.pop("$schema", None)
    write_boundaries(found, found.table)
    tables = own.value, msgspec.convert(found.table, RoutingTable)
    pairs = (RouteChange(*(route_in(table, name) for table in tables)) for name in Category)
    found.changes = [pair for pair in pairs if pair.before != pair.after]
    found.pinned = [name for name, bucket in own.value.buckets.items() if bucket.is_pinned]


def wilson_interval(passed: int, samples: int) -> tuple[float, float]:
    """Where the true pass rate lies, with 95% confidence."""
    centre = passed + _Z_95**2 / 2
    spread = _Z_95 * math.sqrt(passed * (samples - passed) / samples + _Z_95**2 / 4)
    whole = samples + _Z_95**2
    return round(max(centre - spread, 0) / whole, 3), round((centre + spread) / whole, 3)


def _outcomes(prices: PriceList) -> list[Outcome]:
    found = [
        Outcome(attempt.category, prices.name_of(attempt.model), attempt.passed, attempt.cost_usd)
        for attempt in saved_attempts()
        if attempt.passed is not None
    ]
    for entry in history(limit=_MOST_CONTRACTS):
        if entry.score is None or entry.status == Status.BLOCKED:
            continue  # blocked, by a fault or by the worker, so not really judged
        # The client may run an id that has no price yet. Its alias is what a route can name.
        if family := family_of(entry.model):
            model = prices.name_of(entry.model) if entry.model in prices.prices else family
            category = fingerprint(entry.objective).category
            found.append(Outcome(category, model, entry.score == FIRST_TRY, None))
    return found


def _cost_rank(model: str, prices: PriceList) -> tuple[int, float, bool]:
    """At the same price, an alias comes before the older ids."""
    price = prices.prices.get(prices.id_of(model))
    return (
        rung_of(model),
        price.input + price.output if price else math.inf,
        model not in prices.aliases,
    )


def _pass_rate(category: Category, model: str, outcomes: list[Outcome]) -> PassRate:
    samples, passed = len(outcomes), sum(outcome.passed for outcome in outcomes)
    costs = [outcome.cost_usd for outcome in outcomes if outcome.cost_usd is not None]
    return PassRate(
        category=category,
        model=model,
        samples=samples,
        verified=samples - len(costs),
        passed=passed,
        verified_passed=sum(one.passed for one in outcomes if one.cost_usd is None),
        pass_rate=passed / samples,
        interval=wilson_interval(passed, samples),
        mean_cost_usd=round(fmean(costs), 6) if costs else None,
    )


def _bucket(good_enough: list[PassRate], table: RoutingTable) -> Bucket:
    cheapest = good_enough[0]
    stronger = (one.model for one in good_enough if rung_of(one.model) > rung_of(cheapest.model))
    escalation = next(stronger, table.escalation_from(cheapest.model))
    return Bucket(cheapest.model, escalation, round(cheapest.pass_rate, 4), cheapest.samples)


def write_boundaries(found: Boundaries, written: Json) -> None:
    """A pinned route stays. A measured one goes only once enough samples speak against it."""
    tested = {
        (one.category, one.model) for one in found.evidence if one.samples >= found.min_samples
    }
    buckets = written.setdefault("buckets", {})
    before = msgspec.convert(buckets, dict[Category, Bucket])
    for category in Category:
        old = before.get(category, Bucket())
        if old.is_pinned:
            continue
        if category in found.buckets:
            buckets[category.value] = msgspec.to_builtins(found.buckets[category])
        elif (category, old.model) in tested:
            del buckets[category]
    written.update(
        generatedUtc=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        threshold=found.threshold,
        minSamples=found.min_samples,
    )
