"""Checks the files that users edit, without putting them in force."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from msgspec import Struct

from ledger_gate.base.errors import UserError
from ledger_gate.clients.calls import EDIT_TOOLS, READ_TOOL, SHELL_TOOL, known_tools
from ledger_gate.config.snapshot import Document
from ledger_gate.effects.programs.manual import family_of, has_manual
from ledger_gate.guard.allowing import too_wide
from ledger_gate.guard.catalog import known_ids
from ledger_gate.guard.consequences.removal import Loss
from ledger_gate.guard.layers import REPOSITORY_POLICY, Layer, repo_root, repository_layers
from ledger_gate.guard.policy import POLICY, Policy, policy, read_document
from ledger_gate.guard.rules.conditions import field_of, leaves
from ledger_gate.guard.rules.facts import FIELDS
from ledger_gate.guard.rules.grammar import Comparison, Substring
from ledger_gate.guard.rules.ruleset import Rule

# What a built-in tool may be given, besides a command and a path.
_INPUTS = frozenset(
    """content old_string new_string new_source replace_all edits pattern glob type output_mode
    prompt description subagent_type model isolation url query skill args action timeout offset
    limit run_in_background dangerouslyDisableSandbox""".split()  # noqa: SIM905
)


class FileReport(Struct, frozen=True):
    path: str
    error: str | None = None  # with the file, the place and the cause
    warnings: list[str] = []  # valid, but probably not what was meant


def files_in_use(cwd: str, documents: list[Document[Any]]) -> list[Path]:
    paths = []
    for document in documents:
        document.current()  # which writes a starter file on first run
        paths.append(document.path)
    root = repo_root(cwd)
    return [*paths, Path(root, REPOSITORY_POLICY)] if repository_layers(root) else paths


def check_file(path: Path, documents: list[Document[Any]]) -> FileReport:
    """A file is taken for a policy unless it is named like one of the others."""
    named = (other for other in documents if path.name.lower() == other.name)
    try:
        value = read_document(next(named, POLICY), path)
    except UserError as error:
        return FileReport(str(path), str(error))
    return FileReport(
        str(path), None, list(_warnings(value, path)) if isinstance(value, Policy) else []
    )


def warnings_in_force(draft: Policy | None = None) -> list[str]:
    """The rules and exceptions of the user's policy, or a draft, that can hardly ever apply."""
    return list(_idle_entries(draft or policy(), POLICY.path))


def _flaws_of_tool(rule: Rule) -> Iterator[str]:
    if re.match(r"\w+\(", rule.written.tool):  # as in a client's own permissions
        yield "what is in the parentheses narrows nothing; put it in `when`"
        return
    for tool in (tool for tool in rule.tools if tool not in known_tools()):
        if close := get_close_matches(tool, known_tools(), 1, 0.75):
            yield f"is {tool!r} meant to be {close[0]!r}?"
        elif not tool.isascii():
            yield f"{tool!r} has a character outside ASCII, which no tool's name has"
        elif has_manual(family_of(tool)):
            yield f"{tool!r} is a program; use tool {SHELL_TOOL!r} with runs({tool!r})"
        elif "__" in tool and not tool.lower().startswith(("mcp", "*")):
            yield f"{tool!r} is not the full name of an MCP tool, as `ledger-gate log` shows it"


def _flaws_of_condition(rule: Rule) -> Iterator[str]:
    has_known_inputs = all(tool in known_tools() or tool == "*" for tool in rule.tools)
    for part in leaves(rule.condition.tree):
        if isinstance(part, Substring) and re.fullmatch(r"\S*(?:\*\*|/\*|\*\.\w)\S*", part.text):
            yield f"{part.text!r} is plain text; for files write path glob {part.text!r}"
        elif isinstance(part, Comparison) and has_known_inputs:
            field = field_of(part)
            if field not in FIELDS and field.partition(".")[0] not in _INPUTS:
                yield f"no built-in tool has a field `{field}`; try cmd, path or cwd"
            elif (
                field == "cmd"
                and {READ_TOOL, *EDIT_TOOLS}.issuperset(rule.tools)
                and not rule.kinds
            ):
                yield "a file tool has no `cmd`; try path"
            elif field == "program" and part.operator == "==" and " " in part.value:
                yield f"a program is one word; write runs({part.value!r})"
            elif field == "loss" and part.operator == "==" and part.value not in get_args(Loss):
                yield f"`loss` is one of {', '.join(get_args(Loss))}"


def _warnings(policy: Policy, path: Path) -> Iterator[str]:
    yield from _idle_entries(policy, path)
    for exception, flaw in too_wide(policy):
        yield f"exceptions: {exception.id!r} {flaw}"


def _idle_entries(policy: Policy, path: Path) -> Iterator[str]:
    if path.absolute().match(REPOSITORY_POLICY):
        known = {rule.id for rule in policy.blocked_actions}
        cause = "is not this file's own rule, and a repository cannot loosen others"
    else:
        known = known_ids([Layer("", policy), *repository_layers(repo_root(Path.cwd()))])
        cause = "names no known rule"
    team = POLICY.of_team() if path.absolute() == POLICY.path else None
    teams_ids = known_ids([Layer("team", team.value)]) if team else set()
    known -= teams_ids - {rule.id for rule in policy.blocked_actions}
    causes = dict.fromkeys(teams_ids, "is set by your team, and only its admins can loosen it")
    for number, rule in enumerate(policy.blocked_actions):
        for flaw in _flaws_of_tool(Rule(rule)):
            yield f"blockedActions[{number}].tool: {flaw}"
        for flaw in _flaws_of_condition(Rule(rule)):
            yield f"blockedActions[{number}].when: {flaw}"
    for number, name in enumerate(policy.disabled_rules):
        if name not in known:
            yield f"disabledRules[{number}]: {name!r} {causes.get(name, cause)}"
    for number, exception in enumerate(policy.exceptions):
        if exception.rule not in known:
            why = causes.get(exception.rule, cause)
            yield f"exceptions[{number}].rule: {exception.rule!r} {why}"
