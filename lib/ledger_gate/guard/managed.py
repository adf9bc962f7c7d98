"""The client's managed settings: a backstop that holds even when ledger-gate cannot run."""

from collections.abc import Sequence

from msgspec import Struct

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json
from ledger_gate.clients import registry
from ledger_gate.clients.calls import EDIT_TOOLS, READ_TOOL, tools_for
from ledger_gate.clients.restrictions import NoEquivalent, Restriction
from ledger_gate.core.actions import Shell
from ledger_gate.guard.layers import Layer, rules_in_force
from ledger_gate.guard.packs import packs
from ledger_gate.guard.rules.conditions import field_of
from ledger_gate.guard.rules.grammar import And, Comparison, Or, Predicate, Substring, Tree
from ledger_gate.guard.rules.ruleset import Rule

_FILE_TOOLS = {"read": READ_TOOL, "write": EDIT_TOOLS[0]}


class Unexpressed(Struct, frozen=True):
    rule: str
    why: str


class Export(Struct, frozen=True):
    settings: Json
    unexpressed: list[Unexpressed]  # only ledger-gate's own hooks enforce these


class BrokenPolicy(UserError):
    """The file on disk is not the policy in force."""

    code = "invalid-file"


def export_managed(layers: Sequence[Layer], any_user: bool, keep_own: bool = True) -> Export:
    """With `keep_own`, the rules in this user's settings of the client come along."""
    if problem := next((layer.problem for layer in layers if layer.problem), ""):
        raise BrokenPolicy(f"{problem}. Mend it before exporting.")
    client = registry.get().managed_format()
    entries: dict[str, list[str]] = {"deny": [], "ask": []}
    unexpressed = []
    for rule, has_exception in rules_in_force(layers):
        try:
            if has_exception:
                raise NoEquivalent("it has exceptions, which a managed rule would override")
            parts = _restrictions(rule, rule.condition.tree)
            found = [entry for part in parts for entry in client.entries(part)]
            entries["deny" if rule.written.decision == "deny" else "ask"] += found
        except NoEquivalent as error:
            unexpressed.append(Unexpressed(rule.written.id, str(error)))
    screens = (screen for layer in layers for screen, _ in layer.rules.screens)
    unexpressed += [Unexpressed(s.id, "permission rules do not see prompts") for s in screens]
    owner = layers[0].rules
    for own in (r for p in packs() for r in p.rules if owner.disabled.isdisjoint((p.id, r.id))):
        found = (
            [] if own.id in owner.exceptions else client.entries(Restriction("built-in", own.id))
        )
        entries["deny" if own.decision == "deny" else "ask"] += found
        why = "only its commonest forms" if found else "it needs the parsed command"
        unexpressed.append(Unexpressed(own.id, f"built in: {why}"))
    return Export(client.settings(entries, any_user, keep_own), unexpressed)


def _restrictions(rule: Rule, tree: Tree) -> list[Restriction]:
    shells = [tool for tool in tools_for(Shell) if rule.names(tool)]
    files = [tool for kind, tool in _FILE_TOOLS.items() if kind in rule.kinds]
    match tree:
        case And(parts=()):
            return [Restriction("tool", tool) for tool in rule.tools]
        case Or():
            return [each for part in tree.parts for each in _restrictions(rule, part)]
        case Comparison(operator="~=" | "==") if field_of(tree) == "cmd":
            is_whole = tree.operator == "=="
            return [Restriction("command" if is_whole else "in-command", tree.value, shells)]
        case Substring() if tools_for(Shell).issuperset(rule.tools):
            return [Restriction("in-command", tree.text, shells)]
        case Predicate(name="runs"):
            return [Restriction("runs", text, shells) for text in tree.arguments]
        case Comparison(operator="~=" | "==" | "glob") if field_of(tree) == "path":
            return [Restriction("in-path" if tree.operator == "~=" else "path", tree.value, files)]
        case Predicate(name="reads" | "writes"):
            tool = _FILE_TOOLS[tree.name.removesuffix("s")]
            return [Restriction("path", glob, [tool]) for glob in tree.arguments]
    raise NoEquivalent("permission rules know only a command's text or a path")
