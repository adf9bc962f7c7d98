"""The tools that a persona may use, once the deny rules have had their say."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from ledger_gate.advice.personas.library import Persona
from ledger_gate.policy.config import config


class Scope(NamedTuple):
    allow: list[str]  # every tool if empty
    deny: list[str]


def tool_scope(persona: Persona) -> Scope:
    """A rule with a condition is no part of it: the hook applies that to each call."""
    deny = list(dict.fromkeys([*persona.deny_tools]))
    if not persona.allow_tools:
        return Scope([], deny)
    allow = [
        tool for tool in persona.allow_tools if not any(fnmatchcase(tool, one) for one in deny)
    ]
    # The gate asks every agent to consult. This also keeps the list from ever being empty.
    return Scope(list(dict.fromkeys([*allow, config().gate.query_tool])), deny)
