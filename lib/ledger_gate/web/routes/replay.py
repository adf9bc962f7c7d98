"""The replay that measures the routing table."""

from typing import Annotated

import msgspec
from msgspec import Meta

from ledger_gate.advice.replay import background, plan, tasks
from ledger_gate.advice.replay import boundaries as deriving
from ledger_gate.advice.replay.boundaries import Boundaries, write_boundaries
from ledger_gate.advice.replay.plan import Estimate
from ledger_gate.advice.replay.status import AlreadyRunning, Status, current_status
from ledger_gate.advice.replay.tasks import Cluster
from ledger_gate.advice.routing import ROUTING
from ledger_gate.web.endpoint import Asked, Body, Router
from ledger_gate.web.errors import HttpError
from ledger_gate.web.routes import documents
from ledger_gate.web.routes.documents import GOVERNANCE

local, spending = Router(GOVERNANCE), Router(GOVERNANCE)

_CLUSTERED_CONSULTS = 500


class Replay(Body, frozen=True):
    n: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    models: Annotated[list[str], Meta(min_length=1, max_length=20)] | None = None
    budget_usd: Annotated[float, Meta(gt=0)] | None = None
    recorded: bool = False  # draw from recorded queries, in place of the kept sample
    confirm: bool = False

    def planned(self) -> plan.Plan:
        return plan.make_plan(self.n, self.models, self.budget_usd, recorded=self.recorded)


class Stop(Body, frozen=True):
    now: bool = False


class Bar(Body, frozen=True):
    threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    min_samples: Annotated[int, Meta(ge=1)] | None = None


@local.route("GET", "/task-clusters")
def task_clusters(asked: Asked) -> list[Cluster]:
    """The distinct queries of the last 500 consults, counted by category."""
    return tasks.clusters_of(tasks.recorded_tasks(asked.database, _CLUSTERED_CONSULTS))


@local.route("POST", "/replay/estimate")
def estimate(_asked: Asked, body: Replay) -> Estimate:
    """What a replay would cost. This is free, and needs no key."""
    return plan.estimate(body.planned())


@spending.route("POST", "/replay/start")
def start(_asked: Asked, body: Replay) -> Status:
    """Start a replay. It spends money, so it needs `confirm` and ANTHROPIC_API_KEY."""
    if not body.confirm:
        raise HttpError(400, "must be true, as a replay spends money", "confirm")
    try:
        return background.start(body.planned())
    except AlreadyRunning as error:
        raise HttpError(409, str(error)) from None


@local.route("GET", "/replay/status")
def status(_asked: Asked) -> Status:
    """How the latest replay stands."""
    return current_status()


@local.route("POST", "/replay/stop")
def stop(_asked: Asked, body: Stop) -> Status:
    """End the replay once the calls under way are answered, or `now`."""
    return background.stop(now=body.now)


@local.route("GET", "/replay/boundaries")
def boundaries(_asked: Asked, query: Bar) -> Boundaries:
    """Pass rates and costs, and the table that they would give."""
    return deriving.boundaries(query.threshold, query.min_samples)


@local.route("POST", "/replay/boundaries")
def publish(asked: Asked, body: Bar) -> Boundaries:
    """Publish that table."""
    found = boundaries(asked, body)
    if not found.evidence:
        raise HttpError(400, "There are no outcomes yet. Run a replay first.")
    documents.save(asked, ROUTING, lambda written: write_boundaries(found, written))
    return msgspec.structs.replace(found, published=True)
