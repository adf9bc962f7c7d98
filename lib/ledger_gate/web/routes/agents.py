"""Reputation, the contracts behind it, and governed runs."""

from typing import Any

from msgspec import Struct

from governed_agents.reputation import Entry, Standing
from ledger_gate.verify import records
from ledger_gate.web.endpoint import Asked, Body, Router
from ledger_gate.web.errors import HttpError
from ledger_gate.web.routes.activity import Length

local = Router("/api/admin/agents")

_TREND = 30


class Agent(Struct):
    standing: Standing
    trend: list[float]  # its reputation after each of its last tasks, oldest first


class Named(Body, frozen=True):
    agent: str


class Reset(Named, frozen=True):
    at: float


class Newest(Body, frozen=True):
    limit: Length = 50


class OfAgent(Newest, frozen=True):
    agent: str | None = None


@local.route("GET", "")
def agents(_asked: Asked, query: Newest) -> list[Agent]:
    """The agents that worked last, with their reputation over time."""
    return [
        Agent(
            standing, [entry.reputation for entry in records.history(standing.agent, _TREND)[::-1]]
        )
        for standing in records.standings()[: query.limit]
    ]


@local.route("GET", "/contracts")
def contracts(_asked: Asked, query: OfAgent) -> list[Entry]:
    """The latest tasks under contract, each with its evidence."""
    return records.history(query.agent, query.limit)


@local.route("GET", "/runs")
def runs(_asked: Asked, query: Newest) -> list[dict[str, Any]]:
    """The run.json of the latest governed runs."""
    return records.runs(query.limit)


@local.route("POST", "/reset")
def reset(_asked: Asked, body: Named) -> Reset:
    """Give an agent a newcomer's reputation again. Its history stays."""
    name = records.named(body.agent)
    records.reset(name)
    return Reset(name, records.history(name, limit=1)[0].at)


@local.route("POST", "/reset/undo")
def undo_reset(_asked: Asked, body: Reset) -> bool:
    """Take a reset back, unless the agent has worked or been reset since."""
    if not records.undo_reset(body.agent, body.at):
        raise HttpError(
            409, "Not undone: this agent's record has changed since.", code="stale-edit"
        )
    return True
