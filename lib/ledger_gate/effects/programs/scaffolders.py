"""Project generators and bundlers, which can be told to empty their folder first."""

import glob

from ledger_gate.effects.model import Command
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import located
from ledger_gate.effects.shell.walk import Shell


def create(shell: Shell, command: Command) -> str:
    """`npm create vite` runs `create-vite`."""
    if not command.own_operands or command.own_operands[0] not in command.arguments:
        return marks.OUTPUT
    name = command.own_operands[0]
    rest = command.arguments[command.arguments.index(name) + 1 :]
    return shell.start(command, [f"create-{name}", *(word for word in rest if word != "--")])


def scaffold(shell: Shell, command: Command) -> str:
    if command.has("--overwrite") and command.operands:
        _empty(shell, command, command.operands[0])
    return marks.OUTPUT


def vite_build(shell: Shell, command: Command) -> str:
    if command.has("--emptyOutDir") and command.has("--outDir"):
        _empty(shell, command, command.value("--outDir"))
    return marks.OUTPUT


def _empty(shell: Shell, command: Command, folder: str) -> None:
    if any(glob.iglob("*", root_dir=located(command, folder).replace("\0", ""))):
        shell.touch("delete", command, f"{folder}/*", recursive=True)
