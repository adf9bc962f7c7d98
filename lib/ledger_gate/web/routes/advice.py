"""Persona suggestions, Compose, and the replay that measures the routing table."""

import os
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from ledger_gate.advice import compose as composing
from ledger_gate.advice.fingerprint import Category
from ledger_gate.advice.personas.suggest import Suggestions, suggest
from ledger_gate.advice.replay import api as replay
from ledger_gate.advice.replay.boundaries import Boundaries, write_boundaries
from ledger_gate.advice.replay.plan import Estimate, Plan
from ledger_gate.advice.replay.status import Status
from ledger_gate.advice.replay.tasks import Cluster
from ledger_gate.advice.routing import ROUTING
from ledger_gate.config.models import LADDER
from ledger_gate.web.endpoint import Asked, Body, Router
from ledger_gate.web.refusals import Refusal
from ledger_gate.web.routes import documents
from ledger_gate.web.routes.hooks import Task

router = Router("/api/admin/governance")

_CLUSTERED_CONSULTS = 500
_QUERIES = "the queries that a replay needs"


class Vocabulary(Struct):
    categories: list[Category]
    models: list[str]  # the cheapest first


class Composition(Task, forbid_unknown_fields=True):
    repo: str = ""  # a folder
    pointers: bool | None = None


class Replay(Body, frozen=True):
    n: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    models: Annotated[list[str], Meta(min_length=1, max_length=20)] | None = None
    budget_usd: Annotated[float, Meta(gt=0)] | None = None
    confirm: bool = False


class Bar(Body, frozen=True):
    threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    min_samples: Annotated[int, Meta(ge=1)] | None = None


@router.route("GET", "/vocabulary")
def vocabulary(_asked: Asked) -> Vocabulary:
    """The task categories and the model aliases."""
    return Vocabulary(list(Category), list(LADDER))


@router.route("POST", "/personas/suggest")
def suggest_personas(_asked: Asked, body: Task) -> Suggestions:
    """Rank the personas for a task."""
    return suggest(body.task)


@router.route("POST", "/compose")
def compose(asked: Asked, body: Composition) -> composing.Composed:
    """Wrap a task in all that the hooks would say about it. Nothing is run."""
    if asked.backend.is_team:
        return composing.compose(body.task, pointers=False)
    folder = os.path.expanduser(body.repo or os.curdir)
    if not os.path.isdir(folder):
        raise Refusal(400, "is no folder on this machine", "repo")
    if not asked.backend.may_index(folder):
        raise Refusal(400, "is not one of the demo's; leave it empty for a sample one", "repo")
    return composing.compose(body.task, body.repo or None, body.pointers)


@router.route("GET", "/task-clusters")
def task_clusters(asked: Asked) -> list[Cluster]:
    """The distinct queries of the last 500 consults, counted by category."""
    asked.require_laptop("the queries that clusters need")
    return replay.task_clusters(asked.database, _CLUSTERED_CONSULTS)


@router.route("POST", "/replay/estimate")
def estimate(asked: Asked, body: Replay) -> Estimate:
    """What a replay would cost. This is free, and needs no key."""
    return replay.estimate(_plan(asked, body))


@router.route("POST", "/replay/start")
def start(asked: Asked, body: Replay) -> Status:
    """Start a replay. It spends money, so it needs `confirm` and ANTHROPIC_API_KEY."""
    if not body.confirm:
        raise Refusal(400, "must be true, as a replay spends money", "confirm")
    if asked.backend.is_demo:
        raise Refusal(409, "The demo never spends money. Run a replay from `ledger-gate console`.")
    try:
        return replay.start(_plan(asked, body))
    except replay.AlreadyRunning as error:
        raise Refusal(409, str(error)) from None


@router.route("GET", "/replay/status")
def status(asked: Asked) -> Status:
    """How the latest replay stands."""
    asked.require_laptop(_QUERIES)
    return replay.current_status()


@router.route("POST", "/replay/stop")
def stop(asked: Asked) -> Status:
    """End the replay once the calls under way are answered."""
    asked.require_laptop(_QUERIES)
    return replay.stop()


@router.route("GET", "/replay/boundaries")
def boundaries(asked: Asked, query: Bar) -> Boundaries:
    """Pass rates and costs, and the table that they would give."""
    asked.require_laptop(_QUERIES)
    return replay.boundaries(query.threshold, query.min_samples)


@router.route("POST", "/replay/boundaries")
def publish(asked: Asked, body: Bar) -> Boundaries:
    """Publish that table."""
    found = boundaries(asked, body)
    if not found.evidence:
        raise Refusal(400, "There are no outcomes yet. Run a replay first.")
    documents.save(asked, ROUTING, lambda written: write_boundaries(found, written))
    return msgspec.structs.replace(found, published=True)


def _plan(asked: Asked, body: Replay) -> Plan:
    asked.require_laptop(_QUERIES)
    return replay.make_plan(body.n, body.models, body.budget_usd)
