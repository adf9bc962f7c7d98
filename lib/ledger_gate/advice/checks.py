"""The advice that goes with a prompt."""

from ledger_gate.advice.fingerprint import Category, Fingerprint, fingerprint
from ledger_gate.advice.personas.ranking import Match
from ledger_gate.advice.prompt import advice_for
from ledger_gate.advice.routing import Route
from ledger_gate.advice.told import Told
from ledger_gate.config.models import family_of
from ledger_gate.core.context import Checks, Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.core.verdicts import Verdict
from ledger_gate.guard.policy import policy

# "Yes, go on" is a general task too, and calls for no word on models.
_FEWEST_WORDS = 4


def advise(event: Event, context: Context) -> Verdict | None:
    if not event.typed_by_person or not event.prompt or event.prompt.isspace():
        return None
    settings = policy().classifier
    if settings.enabled:
        context.require_own_process()
    advice = advice_for(fingerprint(event.prompt), settings)
    task, route, matches = advice.task, advice.route, advice.matches
    detail: dict[str, object] = {}
    if settings.enabled:
        failure = advice.classifier_failure
        detail["classifier"] = f"failed: {failure}" if failure else "used"
    detail.update(
        category=task.category.value,
        model_advised=route.model,
        reason=route.reason,
        personas=[match.persona.slug for match in matches],
    )
    told = Told(event, context)
    lines = _routing_line(task, route, bool(matches), told), _persona_line(matches, told)
    return Verdict(context="\n".join(filter(None, lines)), detail=detail)


def _routing_line(task: Fingerprint, route: Route, has_personas: bool, told: Told) -> str:
    topic, models = f"route {route.category}", route.model
    if route.escalates:
        models += f" (escalate to {route.escalation_model})"
    is_chat = task.category is Category.GENERAL and len(task.words) < _FEWEST_WORDS
    # The default is named only for personas, or to take back what the table said before.
    matters = has_personas or topic in told.gists or (route.source != "default" and not is_chat)
    is_due = matters and told.tell(topic, models)
    return f"Subagent model for {route.category} tasks: {models}." if is_due else ""


def _persona_line(matches: list[Match], told: Told) -> str:
    named = []
    for match in matches:
        persona = match.persona
        pinned = f" on {family_of(persona.recommended_model)}" if persona.recommended_model else ""
        if told.tell(f"persona {persona.slug}", persona.name + pinned):
            named.append(f"{persona.name} ({match.why}){pinned}")
    if not named:
        return ""
    return f"Consider wrapping sub-agents: {'; '.join(named)}. See suggest_personas."


CHECKS: Checks = {Kind.PROMPT: advise}
