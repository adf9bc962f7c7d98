"""The client's managed settings: a backstop that holds even when ledger-gate cannot run."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from ledger_gate.base.files import Json
from ledger_gate.base.paths import CODE_ROOT, UserFolders, folders
from ledger_gate.clients.claude.settings import section
from ledger_gate.guard.layers import Layer, rules_in_force
from ledger_gate.guard.packs import packs
from ledger_gate.guard.rules.conditions import field_of
from ledger_gate.guard.rules.grammar import And, Comparison, Or, Predicate, Substring, Tree
from ledger_gate.guard.rules.ruleset import Rule, RuleSet

# The client splits a command at operators and has no way to escape its own wildcard.
_NOT_LITERAL = re.compile(r"[*()|&;\n\\]")
_NOT_IN_A_PATH = re.compile(r"[(){}\n\\]")
_SHELLS = ("Bash", "PowerShell")


class Unexpressed(Struct, frozen=True):
    rule: str
    why: str


class Export(Struct, frozen=True):
    settings: Json
    unexpressed: list[Unexpressed]  # only ledger-gate's own hooks enforce these


class _NoEquivalent(Exception):
    pass


def export_managed(layers: Sequence[Layer], wiring: Json, user_settings: Json) -> Export:
    """`wiring` is our hooks and permissions, which the managed switches would turn off.

    They would also drop the `deny` and `ask` rules of `user_settings`, so those come along.
    """
    entries: dict[str, list[str]] = {"deny": [], "ask": []}
    unexpressed = []
    for rule, has_exception in rules_in_force(layers):
        try:
            if has_exception:
                raise _NoEquivalent("it has exceptions, which a managed rule would override")
            entries["deny" if rule.written.decision == "deny" else "ask"] += _entries(rule)
        except _NoEquivalent as error:
            unexpressed.append(Unexpressed(rule.written.id, str(error)))
    screens = (screen for layer in layers for screen, _ in layer.rules.screens)
    unexpressed += [Unexpressed(s.id, "permission rules do not see prompts") for s in screens]
    unexpressed += _add_built_in(entries, layers[0].rules)
    for kind, listed in entries.items():
        own = section(user_settings, "permissions").get(kind)
        listed += (
            [entry for entry in own if isinstance(entry, str)] if isinstance(own, list) else []
        )
    permissions = {kind: list(dict.fromkeys(listed)) for kind, listed in entries.items()}
    settings = {
        "allowManagedHooksOnly": True,
        "allowManagedPermissionRulesOnly": True,
        "permissions": {
            "disableBypassPermissionsMode": "disable",
            **section(wiring, "permissions"),
            **permissions,
        },
        "hooks": wiring["hooks"],
    }
    return Export(settings, unexpressed)


def _add_built_in(entries: dict[str, list[str]], owner: RuleSet) -> list[Unexpressed]:
    unexpressed = []
    for pack in packs():
        for rule in pack.rules:
            if not owner.disabled.isdisjoint((pack.id, rule.id)):
                continue
            backstop = [] if rule.id in owner.exceptions else rule.backstop
            entries["deny" if rule.decision == "deny" else "ask"] += backstop
            why = "only its commonest forms" if backstop else "it needs the parsed command"
            unexpressed.append(Unexpressed(rule.id, f"built in: {why}"))
    return unexpressed


def _entries(rule: Rule) -> list[str]:
    tree = rule.condition.tree
    if tree == And(()):
        if any("*" in tool and not tool.startswith("mcp__") for tool in rule.tools):
            raise _NoEquivalent("it names no concrete tool")
        return list(rule.tools)
    return _of_condition(rule, tree)


def _of_condition(rule: Rule, tree: Tree) -> list[str]:
    if isinstance(tree, Or):
        return [entry for part in tree.parts for entry in _of_condition(rule, part)]
    shells = [tool for tool in _SHELLS if rule.names(tool)]
    files = [tool for tool, kind in (("Read", "read"), ("Edit", "write")) if kind in rule.kinds]
    match tree:
        case Comparison() if field_of(tree) == "cmd" and tree.operator in ("~=", "=="):
            tools, patterns = shells, _commands(tree.value, whole=tree.operator == "==")
        case Substring() if len(shells) == len(rule.tools):
            tools, patterns = shells, _commands(tree.text, whole=False)
        case Predicate(name="runs"):
            tools, patterns = shells, [p for text in tree.arguments for p in _invocations(text)]
        case Comparison() if field_of(tree) == "path" and tree.operator in ("~=", "==", "glob"):
            tools, patterns = files, _paths(tree.value, anywhere=tree.operator == "~=")
        case Predicate(name="reads" | "writes"):
            tools = ["Read" if tree.name == "reads" else "Edit"]
            patterns = [p for glob in tree.arguments for p in _paths(glob, anywhere=False)]
        case _:
            raise _NoEquivalent("permission rules know only a command's text or a path")
    if not tools:
        raise _NoEquivalent("permission rules take no such condition for this tool")
    return [f"{tool}({pattern})" for tool in tools for pattern in patterns]


def _commands(text: str, whole: bool) -> list[str]:
    if _NOT_LITERAL.search(text) or not text.strip():
        raise _NoEquivalent("its text holds characters that permission rules read as syntax")
    return [text] if whole else [f"{text.strip()}:*", f"*{text}*"]


def _invocations(pattern: str) -> list[str]:
    words = pattern.split()
    flags = [word for word in words if word.startswith("-")]
    start = " ".join(word for word in words if word not in flags)
    if len(flags) > 1 or _NOT_LITERAL.search(pattern) or "=" in pattern:
        raise _NoEquivalent("its command pattern has no equivalent")
    if not flags:
        return [f"{start}:*"]
    return [f"{start} {flags[0]}:*", f"{start} * {flags[0]}", f"{start} * {flags[0]} *"]


def _paths(text: str, anywhere: bool) -> list[str]:
    if _NOT_IN_A_PATH.search(text) or text.startswith("@") or not text.strip("/"):
        raise _NoEquivalent("its path pattern has no equivalent")
    if text.startswith("~/"):
        return [f"{text}*" if anywhere else text]
    if anywhere:
        return [f"//**/{'' if text[0] == '/' else '*'}{text.lstrip('/')}*"]
    if text.startswith("/"):
        return [f"/{text}"]
    return [f"./{text.removeprefix('./')}" if "/" in text.rstrip("/") else f"//**/{text}"]


def our_wiring(any_user: bool = False) -> Json:
    """Our hooks and permissions. A managed file holds for every user of a machine, so with
    `any_user` the hooks call whichever install the user has in the usual place.
    """
    from ledger_gate.clients.claude.wiring import hooks_in, wanted_settings

    template = (CODE_ROOT / "settings.template.json").read_bytes()
    if not any_user:
        return wanted_settings(template, CODE_ROOT, folders().client)
    wiring = wanted_settings(template, UserFolders(Path()).active_link, UserFolders(Path("~")))
    # The rule for the command names it by its full path, which differs from user to user.
    wiring["permissions"]["allow"] = [r for r in wiring["permissions"]["allow"] if "~" not in r]
    for _, _, hook in hooks_in(wiring):
        hook["args"] = [word.replace('. "$0"', '. "$HOME/$0"') for word in hook["args"]]
    return wiring
