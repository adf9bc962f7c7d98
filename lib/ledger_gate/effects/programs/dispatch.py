"""Hands a command to the model of its program."""

from __future__ import annotations

import functools
import importlib
import os
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, cast

from ledger_gate.effects.model import Command
from ledger_gate.effects.programs.manual import MANUALS, escape_pattern, family_of, parse_options
from ledger_gate.effects.programs.secret_printers import prints_secret
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import absolute

if TYPE_CHECKING:
    from ledger_gate.effects.shell.walk import Shell

Model = Callable[["Shell", Command], str]

# Programs start the value of these variables as a shell command.
_COMMAND_VARIABLES = frozenset(
    {"EDITOR", "VISUAL", "PAGER", "MANPAGER", "BROWSER", "PROMPT_COMMAND", "SSH_ASKPASS"}
    | {"GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_PAGER", "GIT_SSH_COMMAND", "GIT_EXTERNAL_DIFF"}
    | {"GIT_ASKPASS", "GIT_PROXY_COMMAND", "RSYNC_RSH"}
)
_LIBRARY_VARIABLES = frozenset({"LD_PRELOAD", "LD_AUDIT", "DYLD_INSERT_LIBRARIES"})
_SYSTEM_LIBRARY = r"(?:/usr(?:/local)?|/opt/homebrew)?/lib\w*/"
_BUILD_TOOL = r'"?\$\{?(?:MAKE|CMAKE|NINJA|CC|CXX|GO|CARGO|MVN|GRADLE|PYTEST)\}?"?'
_PRINTERS = ("echo", "printf", "print", "cat")
_SELECTION = re.compile(r"(?<!\$)\{[+\d]?\}")  # where a picker puts what was picked
_RECURSIVE_FLAG = re.compile(r"-[fivd]*[rR][fivd]*|--recursive")


def run(shell: Shell, parent: Command, words: list[str]) -> str:
    name = words[0]
    folder, _, program = name.rpartition("/")
    if name[:1] == "=" and name[1:] in MANUALS:  # zsh's way to name a program
        return run(shell, parent, [name[1:], *words[1:]])
    if folder in ("/etc/init.d", "/etc/rc.d"):
        return run(shell, parent, ["service", program, *words[1:]])
    if program.startswith("git-") and program in MANUALS:
        return run(shell, parent, ["git", program.removeprefix("git-"), *words[1:]])
    command = Command(
        program,
        words[1:],
        parent.cwd,
        parent.source,
        parent.start,
        parent.end,
        parent.stdin,
        parent.variables,
        parent.remote,
        parent.into,
        family_of(program),
        folder=name.removesuffix(program),
    )
    if not marks.is_known(program) or ("?" in program or "*" in program or "]" in program):
        return _unknown_program(shell, command)
    shell.note("run", command)
    if command.variables and not parent.program:
        run_variables(shell, command, command.variables)
    if (script := _written_program(shell, command, name)) is not None:
        command.roles["code"] = [script]
        return model("scripts.executable")(shell, command)
    parse_options(command, command.family, command.arguments)
    output = perform(shell, command)
    return output + marks.TOKEN if command.into and prints_secret(command) else output


def _written_program(shell: Shell, command: Command, name: str) -> str | None:
    """The content of the program, if this very call put it there."""
    if "/" in name:
        return shell.known_content(command, name)
    return shell.programs.get(name) if name not in MANUALS else None


def perform(shell: Shell, command: Command) -> str:
    """Do what the options' roles say, then what the program's own model says."""
    roles = command.roles
    if command.arguments[:1] in (["--help"], ["--version"]):
        return marks.OUTPUT
    for folder in roles.get("cd", ()):
        command.cwd = absolute(folder, command.cwd)
    for path in roles.get("read", ()):
        command.stdin += shell.read(command, path)
    for path in roles.get("source", ()):
        roles.setdefault("sourced", []).append(shell.read(command, path))
    printed = [shell.spawn(command, text) for text in roles.get("shell", ())]
    printed += _escapes(shell, command) if command.manual.escapes else ()
    output = "".join(printed) + model(command.manual.does)(shell, command)
    if marks.EVERY_PROCESS in output and _picks_lines(command):
        output = output.replace(marks.EVERY_PROCESS, "")
    for path in roles.get("write", ()):
        shell.write(command, path, output)
    return output


def _picks_lines(command: Command) -> bool:
    has_pattern = command.family in ("awk", "sed") and re.search(r"/.*/|==|~", command.text)
    return bool(has_pattern) or command.manual.does.startswith("search.")


def _escapes(shell: Shell, command: Command) -> Iterator[str]:
    """Follow the shell commands inside a program's own language, such as gdb's `shell …`."""
    for text in (command.stdin, *command.roles.get("code", ()), *command.own_operands):
        for found in escape_pattern(command.manual.escapes).finditer(text):
            yield shell.spawn(command, _SELECTION.sub(marks.OUTPUT, found[found.lastindex or 0]))


@functools.cache
def model(name: str) -> Model:
    # Loaded on first use: a hook that runs without the daemon needs one or two of them.
    module, _, function = name.partition(".")
    return cast(Model, getattr(importlib.import_module(f"{__package__}.{module}"), function))


def run_variables(shell: Shell, command: Command, variables: dict[str, str]) -> None:
    for name in _COMMAND_VARIABLES.intersection(variables):
        if marks.is_known(variables[name]):
            shell.spawn(command, variables[name])
    for name in _LIBRARY_VARIABLES.intersection(variables):
        paths = re.split(r"[ :]", variables[name])
        if any(
            "/" in path and not re.match(_SYSTEM_LIBRARY, os.path.normpath(path)) for path in paths
        ):
            shell.note("execute", command, marks.OUTPUT)


def consumer(program: str) -> str:
    """The program if it uses up what is piped into it; nothing if it may print it again."""
    manual = MANUALS.get(family_of(program))
    prints = manual is not None and manual.does.startswith(("files.read", "text.", "editors."))
    return "" if prints or program in ("tee", "xargs") else program


def uses_network(program: str) -> bool:
    manual = MANUALS.get(family_of(program))
    return manual is not None and manual.does.startswith("network.")


def substitution_consumer(program: str, into: str) -> str:
    """What takes the output of a substitution among the arguments of `program`."""
    if program in _PRINTERS:
        return into
    return "export" if program in ("export", "env") else "$"


def _unknown_program(shell: Shell, command: Command) -> str:
    """Judge a program that is named only at run time by what its arguments look like."""
    name, arguments = command.program, command.arguments
    if marks.FETCHED in name or marks.DECODED in name:
        shell.note("execute", command, name)
        name = name.replace(marks.DECODED, "")
        return shell.start(command, [name, *arguments]) if marks.is_known(name) else marks.OUTPUT
    if name == marks.INHERITED and re.fullmatch(_BUILD_TOOL, command.source):
        shell.note("run", command)
    elif marks.INHERITED in name and marks.is_all_unknown(name) and not arguments:
        shell.note("unclear", command, "the command itself is known only when it runs")
    elif any(_RECURSIVE_FLAG.fullmatch(argument) for argument in arguments[:2]):
        shell.start(command, ["rm", *arguments])
    elif arguments and f"git-{arguments[0]}" in MANUALS:
        shell.start(command, ["git", *arguments])
    else:
        shell.note("run", command)
    return marks.derived(command.stdin)
