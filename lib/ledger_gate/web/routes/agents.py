"""Reputation, the contracts behind it, and governed runs."""

from typing import Any

from msgspec import Struct

from governed_agents.reputation import Entry, Standing
from ledger_gate.verify import records
from ledger_gate.web.endpoint import Asked, Body, Router

local = Router("/api/admin/agents")

_TREND = 30
_MOST_AGENTS = 50


class Agent(Struct):
    standing: Standing
    trend: list[float]  # its reputation after each of its last tasks, oldest first


class Named(Body, frozen=True):
    agent: str


class OfAgent(Body, frozen=True):
    agent: str | None = None


@local.route("GET", "")
def agents(_asked: Asked) -> list[Agent]:
    """The agents that worked last, with their reputation over time."""
    return [
        Agent(
            standing, [entry.reputation for entry in records.history(standing.agent, _TREND)[::-1]]
        )
        for standing in records.standings()[:_MOST_AGENTS]
    ]


@local.route("GET", "/contracts")
def contracts(_asked: Asked, query: OfAgent) -> list[Entry]:
    """The latest tasks under contract, each with its evidence."""
    return records.history(query.agent, limit=50)


@local.route("GET", "/runs")
def runs(_asked: Asked) -> list[dict[str, Any]]:
    """The run.json of the latest governed runs."""
    return records.runs(limit=50)


@local.route("POST", "/reset")
def reset(_asked: Asked, body: Named) -> str:
    """Give an agent a newcomer's reputation again. Its history stays."""
    name = records.named(body.agent)
    records.reset(name)
    return name
