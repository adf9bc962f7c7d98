"""Programs that print a file or, when told to, change it in place."""

import re

from ledger_gate.effects.model import Command
from ledger_gate.effects.programs import files
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.walk import Shell

# One-line scripts only: longer ones are mostly text to insert.
_SED_COMMAND = re.compile(r"(?:\d+|\$|/[^/\n]*/)? *([ewr]) +([^\n]+)")
_SED_SUBSTITUTION = re.compile(r"s([/|#])[^/|#\n]*\1([^\n]*)\1[gp]*e[gp]*")


def sed(shell: Shell, command: Command) -> str:
    # BSD sed takes the backup suffix as an argument of its own.
    if command.has("--in-place") and command.operands[:1] == [""]:
        del command.operands[0]
    for script in command.roles.get("code") or command.operands[:1]:
        if found := _SED_COMMAND.fullmatch(script):
            if found[1] == "e":
                shell.spawn(command, found[2])
            else:
                shell.touch("write" if found[1] == "w" else "read", command, found[2])
        elif len(script) < 1000 and (found := _SED_SUBSTITUTION.fullmatch(script)):
            shell.spawn(command, found[2])
        elif script in ("d", "1,$d") and command.has("--in-place"):
            files.remove(shell, command)
    return edit(shell, command)


def edit(shell: Shell, command: Command) -> str:
    if not command.has("--in-place"):
        return files.read(shell, command)
    for path in files.file_operands(command):
        shell.write(
            command, path, marks.derived(shell.known_content(command, path) or ""), is_edit=True
        )
    return ""


def visit(shell: Shell, command: Command) -> str:
    """An editor, which both shows and may change its files."""
    for path in command.operands:
        shell.touch("write", command, path)
    return files.read(shell, command)
