"""Shells and interpreters: where their script comes from."""

import os
import re

from msgspec.structs import replace

from ledger_gate.effects.model import Command
from ledger_gate.effects.programs import editors, one_liners
from ledger_gate.effects.programs.manual import family_of
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import STDIN
from ledger_gate.effects.shell.walk import Shell

_SHEBANG = re.compile(r"#! ?(?:\S*/env +(?:-S +)?)?(?:\S*/)?(\S+)")
_SOCKET_PROGRAMS = ("nc", "ncat", "netcat", "telnet", "socat", "openssl")


def posix_shell(shell: Shell, command: Command) -> str:
    operands = command.operands
    if operands and operands[0].startswith("+"):
        rest = operands[2:] if operands[0] in ("+o", "+O") else operands[1:]
        return shell.start(command, [command.program, *(["-c"] * command.has("-c")), *rest])
    if command.has("-n"):
        return ""
    if command.has("-c", "--command"):
        text, *arguments = command.values("--command") + operands or [""]
        return shell.spawn(command, text, arguments)
    if command.has("-s") or not operands or operands[0] in STDIN:
        if command.into in _SOCKET_PROGRAMS and not marks.is_known(command.stdin):
            shell.note("execute", command, marks.FETCHED)
        state = shell.child(command, ["sh", *operands])
        return shell.script(replace(command, stdin=""), command.stdin, state)
    script = shell.known_content(command, operands[0])
    if script is None:
        return marks.derived(command.stdin + shell.read(command, operands[0]))
    return shell.spawn(command, script, operands)


def runs_file(shell: Shell, command: Command) -> str:
    """Programs that run or install a file whose language is not followed."""
    given = command.roles.get("sourced", []) + [
        shell.known_content(command, p) or "" for p in command.own_operands
    ]
    if any(marks.FETCHED in content for content in given):
        shell.note("execute", command, marks.FETCHED)
    return marks.OUTPUT


def java(shell: Shell, command: Command) -> str:
    """A jar is a program of its own, such as `flyway.jar`."""
    if jar := command.value("-jar"):
        shell.start(command, [os.path.basename(jar).removesuffix(".jar"), *command.operands])
    return runs_file(shell, command)


def makefile(shell: Shell, command: Command) -> str:
    return runs_file(shell, replace(command, operands=[]))


def executable(shell: Shell, command: Command) -> str:
    """A file that this call wrote and now runs."""
    script = command.roles["code"][0]
    named = _SHEBANG.match(script)
    language = family_of(named[1]) if named else "sh"
    if language != "sh":
        return one_liners.follow(shell, command, language, script)
    return shell.spawn(command, script, ["sh", *command.arguments])


def interpreter(shell: Shell, command: Command) -> str:
    if module := command.value("-m") if command.family == "python" else "":
        return shell.start(command, [module, *command.operands])
    for preloaded in command.roles.get("sourced", ()):
        one_liners.follow(shell, command, command.family, preloaded)
    code = "\n".join(command.roles.get("code", ()))
    if code and command.has("-M"):
        code = f"use {' '.join(command.values('-M'))};{code}"
    operands = command.own_operands
    if command.has("--print"):
        code = code or "".join(command.values("--print") + operands[:1])
    if code:
        loops = command.family in ("perl", "ruby") and command.has("-n", "-p", "-i")
        data = editors.edit(shell, command) if loops else ""
        return one_liners.follow(shell, command, command.family, code) + data
    script = shell.known_content(command, operands[0]) if operands else command.stdin
    return one_liners.follow(shell, command, command.family, script or "")


def inline(shell: Shell, command: Command) -> str:
    """`deno eval CODE`."""
    return one_liners.follow(shell, command, "node", " ".join(command.own_operands))


def awk(shell: Shell, command: Command) -> str:
    scripts = command.roles.get("sourced", []) + command.roles.get("code", [])
    given = ['{}="{}";'.format(*text.partition("=")[::2]) for text in command.values("-v")]
    for code in scripts or command.operands[:1]:
        one_liners.follow(shell, command, "awk", "".join(given) + code)
    return editors.edit(shell, command)
