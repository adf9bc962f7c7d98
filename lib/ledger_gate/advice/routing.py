"""routing_table.json, and the model that it gives a task."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, convert, to_builtins
from msgspec.structs import replace

from ledger_gate.advice.fingerprint import Category, Fingerprint, fingerprint
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json
from ledger_gate.config.models import check_model, next_stronger, normalize_model, rung_of
from ledger_gate.config.section import Section
from ledger_gate.config.shared import SharedDocument
from ledger_gate.config.snapshot import InvalidDocument

Share = Annotated[float, Meta(ge=0, le=1)]

_WIDE = 3  # the blast radius of one word such as "refactor"


class Bucket(Section, frozen=True):
    model: str | None = None
    escalation_model: str | None = None
    confidence: Share = 0
    samples: Annotated[int, Meta(ge=0)] | None = None  # left out where a person chose the model

    @property
    def is_pinned(self) -> bool:
        return self.model is not None and self.samples is None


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

    @property
    def escalates(self) -> bool:
        return self.escalation_model != self.model


def _validate(table: RoutingTable) -> None:
    check_model(table.default_model, "$.defaultModel")
    check_model(table.escalation_model, "$.escalationModel")
    for category, bucket in table.buckets.items():
        place = f"$.buckets.{category}"
        check_model(bucket.model, f"{place}.model")
        check_model(bucket.escalation_model, f"{place}.escalationModel")
        _check_escalation(bucket.model, bucket.escalation_model, place)


def _check_escalation(first: str | None, second: str | None, place: str) -> None:
    if first and second and 0 <= rung_of(second) < rung_of(first):
        raise InvalidDocument(f"is weaker than {first}", f"{place}.escalationModel")


def refuse_unused_escalations(written: Json) -> None:
    """For a save. A stored table may hold one that is weaker than the default, and still opens."""
    table, before = convert(written, RoutingTable), ROUTING.own().value
    default, is_new_default = table.default_model, table.default_model != before.default_model
    if is_new_default or table.escalation_model != before.escalation_model:
        _check_escalation(default, written.get("escalationModel"), "$")
    for category, bucket in table.buckets.items():
        if not bucket.model and bucket != before.buckets.get(category):
            _check_escalation(default, bucket.escalation_model, f"$.buckets.{category}")


def _merge_with_team(team: RoutingTable, own: RoutingTable) -> RoutingTable:
    """The user's table fills the categories for which the team's names no model."""
    decided = {category: bucket for category, bucket in team.buckets.items() if bucket.model}
    chosen = {category: bucket for category, bucket in own.buckets.items() if bucket != Bucket()}
    return replace(team, buckets=team.buckets | chosen | decided)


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
    return route_task(read_task(task))


def route_task(task: Fingerprint) -> Route:
    """A measured route below the default holds only for tasks like those that were measured."""
    table = ROUTING.current().value
    found = route_in(table, task.category)
    if found.source == "measured" and rung_of(found.model) < rung_of(table.default_model):
        if not task.is_clear:
            return _default(task.category, table, f"this may not be a {task.category} task")
        if task.category is Category.GENERAL and task.blast_radius >= _WIDE:
            return _default(task.category, table, "this is a wide change")
    return found


def route_for(category: Category) -> Route:
    return route_in(ROUTING.current().value, category)


def route_in(table: RoutingTable, category: Category) -> Route:
    bucket = table.buckets.get(category, Bucket())
    if bucket.model is None:
        usual = _default(category, table, f"no model is measured for {category} tasks")
        own = normalize_model(bucket.escalation_model or "")
        return (
            replace(usual, escalation_model=own) if rung_of(own) >= rung_of(usual.model) else usual
        )
    if bucket.samples is not None and bucket.samples < table.min_samples:
        lack = f"{category} has {bucket.samples} of the {table.min_samples} samples needed"
        return _default(category, table, lack)
    model = normalize_model(bucket.model)
    stronger = normalize_model(bucket.escalation_model or table.escalation_from(model))
    if bucket.is_pinned:
        reason = f"the routing table pins {category} tasks to it"
        return Route(model, stronger, bucket.confidence, category, "pinned", reason)
    reason = f"it passed {bucket.confidence:.0%} of {bucket.samples} {category} tasks"
    return Route(model, stronger, bucket.confidence, category, "measured", reason)


def _default(category: Category, table: RoutingTable, lack: str) -> Route:
    model = normalize_model(table.default_model)
    reason = f"the default, as {lack}"
    return Route(model, table.escalation_from(model), 0.0, category, "default", reason)
