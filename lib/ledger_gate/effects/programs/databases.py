"""Database clients: the statements that they are given, without comments and string literals."""

import os
import re

from ledger_gate.effects.model import Command
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import Effects
from ledger_gate.effects.shell.walk import Shell

_NOT_CODE = re.compile(r"""'[^']*+'|"[^"]*+"|--[^\n]*+|/\*(?!!)(?s:.*?)(?:\*/|\Z)""")
_ROLLED_BACK = re.compile(r"(?is)\s*+(?:begin|start\s+transaction)\b.*;\s*+rollback[;\s]*+")
_TEMPORARY = re.compile(r"(?i)create\s+temp(?:orary)?\s+table\s+(\w+)")


def query(effects: Effects, command: Command, text: str) -> None:
    code = _NOT_CODE.sub(_without_text, text)
    temporary: set[str] = set()
    is_undone = bool(_ROLLED_BACK.fullmatch(code)) and "commit" not in code.lower()
    for statement in code.split(";"):
        words = statement.split()
        if not words or (is_undone and words[0].lower() in ("delete", "update")):
            continue
        if not (len(words) <= 3 and words[-1] in temporary):
            effects.note("query", command, " ".join(words))
        temporary.update(_TEMPORARY.findall(statement))


def _without_text(found: re.Match[str]) -> str:
    if found[0].startswith('"') and found[0][1:-1].isidentifier():
        return found[0]  # a quoted name
    return "''" if found[0][0] in "'\"" else " "


def client(shell: Shell, command: Command) -> str:
    texts = [command.stdin, *command.roles.get("code", ()), *command.roles.get("sourced", ())]
    texts += [operand for operand in command.own_operands if " " in operand or "." in operand]
    for text in texts:
        query(shell, command, text)
    return marks.OUTPUT


def sqlite(shell: Shell, command: Command) -> str:
    """A database in memory, or loose in the temp folder, holds nothing to lose."""
    path = command.operands[0] if command.operands else ":memory:"
    if shell.holds_secret(command, path):
        return shell.read(command, path)  # browsers keep their logins in SQLite files
    is_scratch = path == ":memory:" or os.path.dirname(path) == "/tmp"
    is_safe = is_scratch or command.has("-readonly")
    return marks.OUTPUT if is_safe else client(shell, command)


def redis(shell: Shell, command: Command) -> str:
    for line in command.stdin.splitlines() if not command.operands else ():
        shell.start(command, [command.program, *line.split()] if line.strip() else [])
    return marks.OUTPUT
