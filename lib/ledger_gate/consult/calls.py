"""Which calls the gate stands before, and which are ways of consulting the ledger."""

import os
import re
from fnmatch import fnmatchcase
from functools import lru_cache

from ledger_gate.base.paths import folders
from ledger_gate.config.gate import GateSettings
from ledger_gate.core.events import Event

# Loading the ledger's tool and reporting back must work for an agent that has not consulted.
NEVER_GATED = ("ToolSearch", "SubagentHandback")
# Words and quoted text in which a shell would run, redirect and expand nothing.
_ONE_PLAIN_COMMAND = r"""(?>(?:[^'"\\;&|<>()`$#\n]|'[^']*'|"(?:[^"\\`$]|\\.)*"|\\.)*)"""
_LONGEST_QUERY_COMMAND = 8192


def is_ledger_tool(tool: str, settings: GateSettings) -> bool:
    return tool.startswith(settings.prefixes)


def is_gated(tool: str, settings: GateSettings) -> bool:
    exempt = tool in NEVER_GATED or is_ledger_tool(tool, settings)
    return not exempt and _is_listed(tool, settings.tools)


def is_query_command(event: Event) -> bool:
    """Whether a shell call is `ledger-gate query …` and nothing else."""
    command = (event.command or "").strip(" \t\n")  # to bash, other spaces are words
    if "ledger-gate" not in command or event.tool != "Bash":
        return False
    if event.tool_input.get("run_in_background"):  # it would succeed before it had answered
        return False
    command = command.removesuffix(" 2>&1")
    if len(command) > _LONGEST_QUERY_COMMAND or not re.fullmatch(_ONE_PLAIN_COMMAND, command):
        return False
    import shlex

    program, *arguments = shlex.split(command)
    ours = ("ledger-gate", str(folders().command), os.path.join("~", ".local/bin/ledger-gate"))
    asks_for_help = "--help" in arguments or "-h" in arguments
    return program in ours and len(arguments) > 1 and arguments[0] == "query" and not asks_for_help


@lru_cache(maxsize=512)
def _is_listed(tool: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(tool, each) if "*" in each else tool == each for each in patterns)
