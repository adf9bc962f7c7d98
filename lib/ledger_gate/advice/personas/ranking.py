"""Which personas a task calls for, and why."""

from msgspec import Struct

from ledger_gate.advice.fingerprint import Fingerprint
from ledger_gate.advice.personas.library import PERSONAS, Persona
from ledger_gate.advice.personas.triggers import fired


class Match(Struct, frozen=True):
    persona: Persona
    score: int
    why: str
    is_guess: bool  # all that speaks for it is a category that the task only hints at


def rank(task: Fingerprint) -> list[Match]:
    """The enabled personas that the task calls for, best first, then in the file's order."""
    matches = [
        Match(
            persona,
            score=sum(one.score for one in signals),
            why=", ".join(one.why for one in signals),
            is_guess=all(one.is_guess for one in signals),
        )
        for persona in PERSONAS.current().value.personas
        if persona.enabled and (signals := fired(persona.triggers, task))
    ]
    return sorted(matches, key=lambda match: -match.score)
