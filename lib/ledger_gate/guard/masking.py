"""Masks secrets in the output of a call whose files the guard could not look at beforehand."""

from msgspec.structs import replace

from governed_agents.secrets import MASK
from ledger_gate.clients import registry
from ledger_gate.core.context import Checks, Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.core.verdicts import Verdict
from ledger_gate.effects.analysis import Analysis, analysis_of
from ledger_gate.effects.searches import sought
from ledger_gate.effects.secret_output import masked_output
from ledger_gate.guard.explain import forbids_reading, layers_for

_SWITCHES = ("credentials", "credentials.read")
_MASKED = f"ledger-gate masked secrets in this output as {MASK}. The files still hold the values."
_DO_NOT_USE = "ledger-gate: this output holds a secret. Do not repeat it or use it."
_LEAKED = "ledger-gate could not mask a secret in a call's output, so the agent has seen it."


def after_tool(event: Event, context: Context) -> Verdict | None:
    analysis = context.once(analysis_of)
    if not _prints_unexamined_files(analysis):
        return None
    around = analysis.around
    layers = layers_for(event, around)
    if not layers[0].rules.disabled.isdisjoint(_SWITCHES):
        return None
    has_read_rule = any(layer.rules.covers_reading for layer in layers)
    is_forbidden = forbids_reading(around.root, layers) if has_read_rule else None
    text = masked_output(event.result.text, around.cwd, around.root, is_forbidden)
    if text == event.result.text:
        return None
    client = registry.get(event.client)
    if not (client.replaces_error if event.kind is Kind.TOOL_FAILED else client.replaces_output):
        return Verdict(context=_DO_NOT_USE, notice=_LEAKED)
    # Some clients drop the exit code along with the output.
    ending = f" The exit code was {code}." if (code := event.result.exit_code) else ""
    return Verdict(context=_MASKED + ending, updated_result=replace(event.result, text=text))


def _prints_unexamined_files(analysis: Analysis) -> bool:
    return sought(analysis) is not None or any(
        effect.command.manual.does == "git.show"
        or (effect.kind == "read" and not analysis.around.is_examined(effect))
        for effect in analysis.effects
    )


CHECKS: Checks = dict.fromkeys((Kind.AFTER_TOOL, Kind.TOOL_FAILED), after_tool)
