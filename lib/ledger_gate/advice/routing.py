"""routing_table.json, and the model that it gives a task."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, to_builtins
from msgspec.structs import replace

from ledger_gate.advice.fingerprint import Category, Fingerprint, fingerprint
from ledger_gate.base.errors import UserError
from ledger_gate.config.models import check_model, next_stronger, normalize_model, rung_of
from ledger_gate.config.section import Section
from ledger_gate.config.shared import SharedDocument
from ledger_gate.config.snapshot import InvalidDocument

Share = Annotated[float, Meta(ge=0, le=1)]


class Bucket(Section, frozen=True):
    model: str | None = None
    escalation_model: str | None = None
    confidence: Share = 0
    samples: Annotated[int, Meta(ge=0)] | None = None  # left out where a person chose the model


class RoutingTable(Section, frozen=True):
    version: Literal[1] = 1
    generated_utc: str | None = None
    default_model: str = "sonnet"
    escalation_model: str = "opus"
    threshold: Share = 0.85
    min_samples: Annotated[int, Meta(ge=1)] = 5
    buckets: dict[Category, Bucket] = {}

    def escalation_from(self, model: str) -> str:
        usual = normalize_model(self.escalation_model)
        return usual if rung_of(usual) > rung_of(model) else next_stronger(model)


class Route(Struct, frozen=True):
    model: str
    escalation_model: str
    confidence: float
    category: Category
    source: Literal["measured", "pinned", "default"]
    reason: str


def _validate(table: RoutingTable) -> None:
    check_model(table.default_model, "$.defaultModel")
    check_model(table.escalation_model, "$.escalationModel")
    for category, bucket in table.buckets.items():
        place = f"$.buckets.{category}"
        check_model(bucket.model, f"{place}.model")
        check_model(bucket.escalation_model, f"{place}.escalationModel")
        first, second = bucket.model, bucket.escalation_model
        if first and second and rung_of(second) < rung_of(first):
            raise InvalidDocument(f"is weaker than {first}", f"{place}.escalationModel")


def _merge_with_team(team: RoutingTable, own: RoutingTable) -> RoutingTable:
    """The user's table fills the categories for which the team's names no model."""
    decided = {category: bucket for category, bucket in team.buckets.items() if bucket.model}
    return replace(team, buckets=own.buckets | decided)


ROUTING = SharedDocument(
    "routing_table.json",
    RoutingTable,
    starter=lambda: to_builtins(RoutingTable()),
    validate=_validate,
    merge=_merge_with_team,
)


def read_task(task: str) -> Fingerprint:
    """The fingerprint of a task that someone asked about."""
    if not task or task.isspace():
        raise UserError("The task is empty. Say what is to be done.")
    return fingerprint(task)


def route(task: str) -> Route:
    return route_for(read_task(task).category)


def route_for(category: Category) -> Route:
    table = ROUTING.current().value
    bucket = table.buckets.get(category)
    if bucket is None or bucket.model is None:
        return _default(category, table, f"no model is measured for {category} tasks")
    if bucket.samples is not None and bucket.samples < table.min_samples:
        lack = f"{category} has {bucket.samples} of the {table.min_samples} samples needed"
        return _default(category, table, lack)
    model = normalize_model(bucket.model)
    stronger = normalize_model(bucket.escalation_model or table.escalation_from(model))
    if bucket.samples is None:
        reason = f"the routing table pins {category} tasks to it"
        return Route(model, stronger, bucket.confidence, category, "pinned", reason)
    reason = f"it passed {bucket.confidence:.0%} of {bucket.samples} {category} tasks"
    return Route(model, stronger, bucket.confidence, category, "measured", reason)


def _default(category: Category, table: RoutingTable, lack: str) -> Route:
    model = normalize_model(table.default_model)
    reason = f"the default, as {lack}"
    return Route(model, table.escalation_from(model), 0.0, category, "default", reason)
