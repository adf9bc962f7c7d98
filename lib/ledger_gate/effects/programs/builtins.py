"""Builtins that change the shell itself."""

import itertools
import os
import re

from ledger_gate.effects.model import Command
from ledger_gate.effects.programs.dispatch import run_variables
from ledger_gate.effects.programs.text import all_variables, shown
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import absolute, located
from ledger_gate.effects.shell.parser import parse
from ledger_gate.effects.shell.status import NOTHING, Status
from ledger_gate.effects.shell.walk import Shell


def cd(shell: Shell, command: Command) -> str:
    state = shell.state
    target = command.operands[0] if command.operands else state.get("HOME")
    if target == "-" or command.family == "popd":
        target = state.get("OLDPWD")
    folder = absolute(target, state.cwd)
    if not marks.is_known(folder[:1]):
        # `cd ""` stays where it is, but so does a wrong guess: leave the folder unknown.
        folder = marks.OUTPUT
    elif command.has("-P") and marks.is_known(folder):
        folder = os.path.realpath(folder.replace("\0", ""))
    folder = os.path.normpath(folder)
    is_there = folder in shell.folders or state.remote or os.path.isdir(folder)
    if not is_there and marks.is_known(folder):
        shell.status = Status(old_folder=state.cwd)
    state.variables.update(OLDPWD=state.cwd, PWD=folder)
    if target.startswith("/"):
        state.trust_cwd()
    return ""


def declare(shell: Shell, command: Command) -> str:
    if not command.operands:
        return all_variables(shell, command)
    # The expansion of `name=(a b)` arrives here as several arguments.
    assigned: dict[str, str] = {}
    name = ""
    for operand in command.operands:
        if "=" in operand:
            name, value = shell.assignment(operand)
            assigned[name] = shell.state.get(value) if command.has("-n") else value
        elif marks.SECRET in operand:
            assigned[operand] = operand
        elif name and "=(" in command.source:
            assigned[name] += marks.FIELD + operand
    for name, value in assigned.items():
        shell.state.set(name, value)
    if command.has("-p"):
        return shown(shell, command, "".join(map(shell.state.get, command.operands)))
    run_variables(shell, command, assigned)
    return ""


def unset(shell: Shell, command: Command) -> str:
    for name in command.operands:
        shell.state.functions.pop(name, None)
        if not command.has("-f"):
            shell.state.set(name, "")
    return ""


def set_options(shell: Shell, command: Command) -> str:
    if not command.arguments:
        return all_variables(shell, command)
    shell.state.exits_on_error |= command.has("-e") or "errexit" in command.values("-o")
    if command.after_dashes is not None or not command.arguments[0].startswith(("-", "+")):
        shell.state.set_arguments(command.operands)
    return ""


def shift(shell: Shell, command: Command) -> str:
    if marks.FIELD in (arguments := shell.state.get("@")):
        shell.state.set_arguments(arguments.split(marks.FIELD)[1:])
    return ""


def read(shell: Shell, command: Command) -> str:
    """A loop reads every line in turn, so the later lines are kept as doubts."""
    lines = re.split(r"[\n\0]", command.stdin.strip("\n\0") or marks.OUTPUT, maxsplit=8)
    names = command.operands or command.values("-a") or ["REPLY"]
    if command.family != "read" or command.has("-a"):
        shell.state.set(names[-1], marks.FIELD.join(lines))
        return ""
    for number, line in enumerate(lines):
        fields = line.split(None, len(names) - 1)
        fields += [marks.derived(line)] * (len(names) - len(fields))
        for name, value in zip(names, fields, strict=True):
            (shell.state.doubt if number else shell.state.set)(name, value)
    return ""


def test(shell: Shell, command: Command) -> str:
    """Only `[ ! -f x ] && …` and `[ -f x ] || …` matter: they create `x` without harm."""
    pairs = itertools.pairwise(command.arguments)
    paths = frozenset(located(command, path) for option, path in pairs if option in ("-e", "-f"))
    status = Status(NOTHING, paths)
    shell.status = status.negated() if command.arguments[:1] == ["!"] else status
    return ""


def evaluate(shell: Shell, command: Command) -> str:
    arguments = command.arguments[command.arguments[:1] == ["--"] :]
    return shell.script(command, " ".join(arguments))


def source(shell: Shell, command: Command) -> str:
    path = command.operands[0] if command.operands else "/dev/null"
    if shell.holds_secret(command, path):
        shell.state.set(path, marks.TOKEN)  # for whichever variables it sets
    script = shell.known_content(command, path)
    return marks.OUTPUT if script is None else shell.script(command, script)


def trap(shell: Shell, command: Command) -> str:
    if len(command.operands) > 1:
        shell.traps.append((command, command.operands[0], shell.state))
    return ""


def alias(shell: Shell, command: Command) -> str:
    for definition in command.operands:
        name, equals, text = definition.partition("=")
        if equals:
            prefix = "command " if text.split()[:1] == [name] else ""
            shell.state.functions[name] = parse(f'{prefix}{text} "$@"', shell.budget)
    return ""
