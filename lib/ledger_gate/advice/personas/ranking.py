"""Which personas a task calls for, and why."""

from msgspec import Struct

from ledger_gate.advice.fingerprint import Fingerprint
from ledger_gate.advice.ladder import family_of
from ledger_gate.advice.personas.library import PERSONAS, Persona
from ledger_gate.advice.personas.triggers import fired


class Match(Struct, frozen=True):
    persona: Persona
    score: int
    why: str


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
