"""Ranking the personas for a task."""

from msgspec import Struct

from ledger_gate.advice.fingerprint import Category, Fingerprint
from ledger_gate.advice.ladder import family_of
from ledger_gate.advice.personas.library import PERSONAS, Persona
from ledger_gate.advice.personas.scope import tool_scope
from ledger_gate.advice.personas.triggers import fired
from ledger_gate.advice.routing import ROUTING, read_task, route_for


class Match(Struct, frozen=True):
    persona: Persona
    score: int
    why: str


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
    return Suggestions(found.category, found.blast_radius, suggestions_for(found))


def suggestions_for(task: Fingerprint) -> list[Suggestion]:
    routed = route_for(task.category, ROUTING.current().value).model
    return [
        Suggestion(
            match.persona.slug,
            match.persona.name,
            match.why,
            match.score,
            alias_for(match.persona, routed),
            match.persona.wrapper_prompt,
            *tool_scope(match.persona),
        )
        for match in rank(task)
    ]


def rank(task: Fingerprint) -> list[Match]:
    """The enabled personas that the task calls for, best first, then in the file's order."""
    spaced_words = f" {' '.join(task.words)}"
    matches = [
        Match(persona, sum(one.score for one in signals), ", ".join(one.why for one in signals))
        for persona in PERSONAS.current().value.personas
        if persona.enabled and (signals := fired(persona.triggers, task, spaced_words))
    ]
    return sorted(matches, key=lambda match: -match.score)


def alias_for(persona: Persona, routed: str) -> str:
    return family_of(persona.recommended_model or routed) or routed
