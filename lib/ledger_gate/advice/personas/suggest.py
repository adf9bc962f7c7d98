"""The ranked personas, each with all that is needed to start it."""

from msgspec import Struct

from ledger_gate.advice.fingerprint import Category
from ledger_gate.advice.personas.ranking import Match, rank
from ledger_gate.advice.personas.scope import tool_scope
from ledger_gate.advice.routing import read_task, route_task
from ledger_gate.config.models import family_of


class Suggestion(Struct, frozen=True, rename="camel"):
    persona: str  # the id
    name: str
    why: str
    score: int
    recommended_model: str  # an alias, as the Agent tool takes nothing else
    seed_prompt: str
    allow_tools: list[str]
    deny_tools: list[str]


class Suggestions(Struct, frozen=True, rename="camel"):
    category: Category
    blast_radius: int
    personas: list[Suggestion]


def suggest(task: str) -> Suggestions:
    found = read_task(task)
    personas = suggestions_for(rank(found), route_task(found).model)
    return Suggestions(found.category, found.blast_radius, personas)


def suggestions_for(matches: list[Match], routed: str) -> list[Suggestion]:
    return [
        Suggestion(
            match.persona.slug,
            match.persona.name,
            match.why,
            match.score,
            family_of(match.persona.recommended_model or routed) or routed,
            match.persona.wrapper_prompt,
            *tool_scope(match.persona),
        )
        for match in matches
    ]
