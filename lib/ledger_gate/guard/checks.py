"""The guard's part in the pipeline."""

import time

from ledger_gate.core.context import Checks, Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.core.verdicts import Decision, Verdict
from ledger_gate.effects.analysis import analysis_of
from ledger_gate.effects.surroundings import Surroundings
from ledger_gate.guard.explain import Explanation, has_undo, judge, layers_for
from ledger_gate.guard.layers import Layer, joint_revision
from ledger_gate.guard.prompts import screen_prompt
from ledger_gate.guard.rules.facts import Restorable
from ledger_gate.store import stops

_OWNERSHIP_SECONDS = 1  # for all files of one call; the rest count as a person's


def before_tool(event: Event, context: Context) -> Verdict:
    analysis = context.once(analysis_of)
    layers = layers_for(event, analysis.around)
    found = judge(analysis, layers, is_restorable=_own_work_test(event, context, analysis.around))
    detail = _detail(layers)
    if lifted := sorted({match.lifted_by for match in found.matches if match.lifted_by}):
        detail["exceptions"] = lifted
    if found.fingerprint:
        detail["fingerprint"] = found.fingerprint
    if found.winner is None:
        return Verdict(detail=detail)
    if context.is_local and (stop := _spend_allowance(found, context)):
        reason = f"the user allowed call {stop} once"
        return Verdict(rule="allowed-once", reason=reason, detail=detail | {"allowed_once": stop})
    detail["stopped_by"] = found.stopping
    detail.update(guard=found.decision.value, layer=found.winner.layer)
    won = found.winner
    return Verdict(found.decision, won.rule, won.message, detail=detail, summary=won.reason)


def _spend_allowance(found: Explanation, context: Context) -> int | None:
    """The stop that the user allowed once, if this is that call and no further rule stops it."""
    digest = found.fingerprint.digest if found.fingerprint else ""
    if not stops.allowed_once(context.database, digest, context.now):
        return None
    # Again under the lock, so that only one of several parallel calls gets it.
    stop = stops.allowed_once(context.writing(), digest, context.now)
    if not stop or not set(found.stopping) <= set(map(tuple, stop["detail"]["stopped_by"])):
        return None
    stops.set_answer(context.writing(), stop["id"], stops.Answer.SPENT)
    return int(stop["id"])


def _own_work_test(event: Event, context: Context, around: Surroundings) -> Restorable:
    answers: dict[str, bool] = {}
    seconds = 0.0

    def is_restorable(path: str) -> bool | None:
        nonlocal seconds
        from ledger_gate.workspace import ownership

        if not (context.is_local and has_undo(around)):
            return None
        if path not in answers and seconds < _OWNERSHIP_SECONDS:
            started = time.monotonic()
            answers[path] = bool(ownership.own_work(event.session_id, [path]))
            seconds += time.monotonic() - started
        return answers.get(path, False)

    return is_restorable


def on_prompt(event: Event, context: Context) -> Verdict | None:
    if not event.typed_by_person:
        return None
    around = Surroundings(event.cwd, context.environment.project_dir, context.repos)
    layers = layers_for(event, around)
    found = screen_prompt(event.prompt, layers=layers)
    detail = _detail(layers)
    if found.blocks:
        won = found.blocks[0]
        return Verdict(Decision.DENY, won.rule, won.message, detail=detail, summary=won.reason)
    if found.lenses:
        detail["lenses"] = [lens.id for lens in found.lenses]
    return Verdict(context=found.context, detail=detail)


def _detail(layers: list[Layer]) -> dict[str, object]:
    return {"policy_hash": joint_revision(layers)}


CHECKS: Checks = {
    Kind.BEFORE_TOOL: before_tool,
    Kind.BEFORE_SKILL_SHELL: before_tool,
    Kind.PROMPT: on_prompt,
}
