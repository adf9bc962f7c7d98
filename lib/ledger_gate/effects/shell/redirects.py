"""Redirections: where a command's input comes from and where its output goes."""

from typing import NamedTuple

from ledger_gate.effects.model import Command
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import SOCKETS, STDOUT, Effects, located
from ledger_gate.effects.shell.expand import Expander
from ledger_gate.effects.shell.syntax import Redirect


class Output(NamedTuple):
    path: str
    append: bool
    is_stdout: bool


def open_all(
    effects: Effects, command: Command, redirects: list[Redirect], expander: Expander
) -> list[Output]:
    """Give `command` its input, and return the files that it writes."""
    outputs = []
    for redirect in redirects:
        operator = redirect.operator
        if operator.startswith("<<"):
            text = expander.text(redirect.target).replace(marks.FIELD, " ")
            _feed(effects, command, redirect, text + "\n" * (operator == "<<<"))
            continue
        for target in expander.fields(redirect.target):
            is_descriptor = operator[-1] == "&" and (
                target.isdigit() or target in ("-", marks.INHERITED)
            )
            path = f"/dev/fd/{target}" if is_descriptor else target
            is_network = is_descriptor and marks.FETCHED in effects.contents.get(path, "")
            is_input = operator[0] == "<" or (is_network and redirect.descriptor == "0")
            if is_input or (operator == ">&" and path.startswith(SOCKETS)):
                _feed(effects, command, redirect, effects.read(command, path))
            if is_network and operator == ">&":
                outputs.append(Output(SOCKETS[0], True, True))
            elif ">" in operator and not is_descriptor and path not in STDOUT:
                outputs.append(Output(path, ">>" in operator, redirect.descriptor in ("", "1")))
    for output in outputs:
        if output.is_stdout:
            command.into = output.path if output.path == "/dev/null" else ">"
    return outputs


def deliver(
    effects: Effects, command: Command, outputs: list[Output], text: str, since: int
) -> str:
    """Write what the command printed, and return what is left for a pipe.

    `>` empties its file first, so `sort f > f` loses `f`. The actions from `since` on are those
    of the programs that start together with this one.
    """
    prints_nothing = not text and command.program in ("", ":", "true", "cat", "echo")
    for output in outputs:
        truncates = output.is_stdout and not output.append and output.path[:5] != "/dev/"
        if truncates and (prints_nothing or _is_read(effects, command, output.path, since)):
            effects.touch("delete", command, output.path)
        effects.write(command, output.path, text if output.is_stdout else "", output.append)
    return "" if any(output.is_stdout for output in outputs) else text


def _is_read(effects: Effects, command: Command, path: str, since: int) -> bool:
    read = [action for action in effects.actions[since:] if action.kind == "read"]
    effects.budget.spend((len(effects.actions) - since) // 16)
    file = located(command, path)
    return marks.is_known(file) and any(located(command, action.path) == file for action in read)


def _feed(effects: Effects, command: Command, redirect: Redirect, text: str) -> None:
    if redirect.descriptor in ("", "0"):
        command.stdin = text
    elif redirect.descriptor.isdigit():
        effects.contents[f"/dev/fd/{redirect.descriptor}"] = text
    else:
        # `{name}<…` takes a free descriptor, whose number the script reads from `$name`.
        effects.contents[f"/dev/fd/{marks.INHERITED}"] = text
