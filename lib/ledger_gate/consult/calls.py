"""Which calls the gate stands before, and which are ways of consulting the ledger."""

import os
import re

from ledger_gate.base.paths import folders
from ledger_gate.clients.arguments import Arguments
from ledger_gate.clients.calls import action_of
from ledger_gate.config.gate import GateSettings
from ledger_gate.core.actions import Bookkeeping, Shell
from ledger_gate.core.events import Event

# Words and quoted text in which a shell would run, redirect and expand nothing.
_ONE_PLAIN_COMMAND = r"""(?>(?:[^'"\\;&|<>()`$#\n]|'[^']*'|"(?:[^"\\`$]|\\.)*"|\\.)*)"""
_LONGEST_QUERY_COMMAND = 8192


def is_ledger_tool(tool: str, settings: GateSettings) -> bool:
    return tool.startswith(settings.prefixes)


def is_gated(tool: str, settings: GateSettings) -> bool:
    """For a tool's name in a record. A check has `context.is_gated`."""
    is_essential = action_of(tool, Arguments({}, "")) == Bookkeeping(is_essential=True)
    return not is_essential and settings.covers(tool)


def includes_query_command(event: Event) -> bool:
    return isinstance(event.action, Shell) and "ledger-gate query " in event.action.command


def is_query_command(event: Event) -> bool:
    """Whether a shell call is `ledger-gate query …` and nothing else."""
    shell = event.action
    if not isinstance(shell, Shell) or "ledger-gate" not in shell.command or shell.is_powershell:
        return False
    if shell.in_background:  # it would succeed before it had answered
        return False
    command = shell.command.strip(" \t\n").removesuffix(" 2>&1")  # to bash, other spaces are words
    if len(command) > _LONGEST_QUERY_COMMAND or not re.fullmatch(_ONE_PLAIN_COMMAND, command):
        return False
    import shlex

    program, *arguments = shlex.split(command)
    ours = ("ledger-gate", str(folders().command), os.path.join("~", ".local/bin/ledger-gate"))
    asks_for_help = "--help" in arguments or "-h" in arguments
    return program in ours and len(arguments) > 1 and arguments[0] == "query" and not asks_for_help
