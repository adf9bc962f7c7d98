"""The advice that goes with a prompt."""

from ledger_gate.advice.fingerprint import Category, Fingerprint, fingerprint
from ledger_gate.advice.personas.ranking import Match, alias_for, rank
from ledger_gate.advice.routing import ROUTING, Route, route_for
from ledger_gate.context import Checks, Context
from ledger_gate.events import Event, Kind
from ledger_gate.guard.policy import policy
from ledger_gate.verdicts import Verdict

_MOST_PERSONAS = 3
# "Yes, go on" is a general task too, and calls for no word on models.
_FEWEST_WORDS = 4


def advise(event: Event, context: Context) -> Verdict | None:
    if not event.typed_by_person or not event.prompt or event.prompt.isspace():
        return None
    settings = policy().classifier
    if settings.enabled:
        context.require_own_process()
    task = fingerprint(event.prompt)
    detail: dict[str, object] = {}
    if settings.enabled:
        from ledger_gate.advice.assistant import NoAnswer, refine

        try:
            task, detail["classifier"] = refine(task, settings), "used"
        except NoAnswer as error:
            detail["classifier"] = f"failed: {error}"
    return Verdict(detail=detail).combine(_advice(task))


def _advice(task: Fingerprint) -> Verdict:
    route = route_for(task.category, ROUTING.current().value)
    matches = rank(task)[:_MOST_PERSONAS]
    is_chat = task.category is Category.GENERAL and len(task.words) < _FEWEST_WORDS
    lines = []
    if matches or (route.source != "default" and not is_chat):
        lines.append(_routing_line(route))
    if matches:
        lines.append(_persona_line(matches, route))
    detail = {
        "category": task.category.value,
        "model_advised": route.model,
        "reason": route.reason,
        "personas": [match.persona.slug for match in matches],
    }
    return Verdict(context="\n".join(lines), detail=detail)


def _routing_line(route: Route) -> str:
    line = f"ledger-gate: {route.category} task. If you delegate it, use model {route.model}"
    if route.source == "measured":
        line += f" ({route.reason})"
    if route.escalation_model != route.model:
        line += f", then {route.escalation_model} if that fails"
    return f"{line}."


def _persona_line(matches: list[Match], route: Route) -> str:
    def named(match: Match) -> str:
        model = alias_for(match.persona, route.model)
        return f"{match.persona.name} ({match.why}){'' if model == route.model else f' on {model}'}"

    return (
        f"Consider wrapping sub-agents: {'; '.join(map(named, matches))}. "
        "suggest_personas gives their prompts and tools."
    )


CHECKS: Checks = {Kind.PROMPT: advise}
