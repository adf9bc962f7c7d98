"""The tools that a persona may use, once the deny rules have had their say."""

from fnmatch import fnmatchcase

from ledger_gate.advice.personas.library import Persona
from ledger_gate.config.gate import GATED_TOOLS
from ledger_gate.config.settings import config
from ledger_gate.guard.catalog import tools_denied_outright


def tool_scope(persona: Persona) -> tuple[list[str], list[str]]:
    """The allowed tools, where none means all, and the denied ones."""
    deny = list(dict.fromkeys([*persona.deny_tools, *_denied_outright(persona.allow_tools)]))
    if not persona.allow_tools:
        return [], deny
    allow = [
        tool for tool in persona.allow_tools if not any(fnmatchcase(tool, one) for one in deny)
    ]
    # The gate asks every agent to consult. This also keeps the list from ever being empty.
    return list(dict.fromkeys([*allow, config().gate.query_tool])), deny


def _denied_outright(allowed: tuple[str, ...]) -> list[str]:
    """In the client's spelling. Rules with a condition are left to the hook."""
    known = (*GATED_TOOLS, *allowed)
    return [
        tool
        for pattern in tools_denied_outright()
        for tool in [one for one in known if fnmatchcase(one.lower(), pattern)] or [pattern]
    ]
