"""Routes, persona suggestions and Compose."""

import os

from msgspec import Struct

from ledger_gate.advice import compose as composing
from ledger_gate.advice.fingerprint import Category
from ledger_gate.advice.personas.suggest import Suggestions, suggest
from ledger_gate.advice.routing import ROUTING, Route, route_in
from ledger_gate.config.advice import ComposeSettings
from ledger_gate.config.models import LADDER, normalize_model
from ledger_gate.config.settings import config
from ledger_gate.web.endpoint import Asked, Router
from ledger_gate.web.errors import HttpError
from ledger_gate.web.routes.documents import GOVERNANCE
from ledger_gate.web.routes.hooks import Task

router, local = Router(GOVERNANCE), Router(GOVERNANCE)


class Vocabulary(Struct):
    categories: list[Category]
    models: list[str]  # the cheapest first


class Composition(Task, forbid_unknown_fields=True):
    repo: str = ""  # a folder
    pointers: bool | None = None

    @property
    def folder(self) -> str:
        return os.path.expanduser(self.repo or os.curdir)


class Routes(Struct, rename="camel"):
    default_model: str
    escalation_model: str
    threshold: float
    min_samples: int
    routes: list[Route]


@router.route("GET", "/vocabulary")
def vocabulary(_asked: Asked) -> Vocabulary:
    """The task categories and the model aliases."""
    return Vocabulary(list(Category), list(LADDER))


@router.route("GET", "/routes")
def routes(_asked: Asked) -> Routes:
    """What `route` gives each category, with the team's table laid over the user's."""
    table = ROUTING.current().value
    default = normalize_model(table.default_model)
    each = [route_in(table, category) for category in Category]
    return Routes(default, table.escalation_from(default), table.threshold, table.min_samples, each)


@router.route("POST", "/test-advice")
def try_advice(_asked: Asked, body: Task) -> composing.Composed:
    """The model and the personas that the prompt hook would name for a task."""
    return composing.advise(body.task)


@router.route("POST", "/personas/suggest")
def suggest_personas(_asked: Asked, body: Task) -> Suggestions:
    """Rank the personas for a task."""
    return suggest(body.task)


@local.route("GET", "/compose")
def compose_settings(_asked: Asked) -> ComposeSettings:
    """What Compose does unless it is told otherwise."""
    return config().advice.compose


@local.route("POST", "/compose")
def compose(_asked: Asked, body: Composition) -> composing.Composed:
    """Wrap a task in all that the hooks would say about it. Nothing is run."""
    if not os.path.isdir(body.folder):
        raise HttpError(400, "is no folder on this machine", "repo")
    return composing.compose(body.task, body.repo or None, body.pointers)
