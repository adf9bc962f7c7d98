"""Shells and interpreters: where their script comes from."""

import re

from msgspec.structs import replace

from ledger_gate.guard.actions import Command
from ledger_gate.guard.programs import files, one_liners
from ledger_gate.guard.programs.manual import Parsed, family_of
from ledger_gate.guard.shell import marks
from ledger_gate.guard.shell.effects import STDIN
from ledger_gate.guard.shell.walk import Shell

_SHEBANG = re.compile(r"#! ?(?:\S*/env +(?:-S +)?)?(?:\S*/)?(\S+)")
_SOCKET_PROGRAMS = ("nc", "ncat", "netcat", "telnet", "socat", "openssl")


def posix_shell(shell: Shell, command: Command, parsed: Parsed) -> str:
    operands = command.operands
    if operands and operands[0].startswith("+"):
        rest = operands[2:] if operands[0] in ("+o", "+O") else operands[1:]
        return shell.start(command, [command.program, *(["-c"] * command.has("-c")), *rest])
    if command.has("-n"):
        return ""
    if command.has("-c"):
        return shell.script(command, "".join(operands[:1]), shell.child(command, operands[1:]))
    if command.has("-s") or not operands or operands[0] in STDIN:
        if command.into in _SOCKET_PROGRAMS and not marks.is_known(command.stdin):
            shell.note("execute", command, marks.FETCHED)
        state = shell.child(command, ["sh", *operands])
        return shell.script(replace(command, stdin=""), command.stdin, state)
    script = shell.known_content(command, operands[0])
    if script is None:
        return marks.derived(command.stdin)
    return shell.script(command, script, shell.child(command, operands))


def executable(shell: Shell, command: Command, parsed: Parsed) -> str:
    """A file that this call wrote and now runs."""
    script = parsed.roles["code"][0]
    named = _SHEBANG.match(script)
    language = family_of(named[1]) if named else "sh"
    if language != "sh":
        return one_liners.follow(shell, command, language, script)
    return shell.script(command, script, shell.child(command, ["sh", *command.arguments]))


def interpreter(shell: Shell, command: Command, parsed: Parsed) -> str:
    if module := command.value("-m") if command.family == "python" else "":
        return shell.start(command, [module, *command.operands])
    code = "\n".join(parsed.roles.get("code", ()))
    operands = command.own_operands
    if command.has("--print"):
        code = code or "".join(command.values("--print") + operands[:1])
    if code:
        loops = command.family in ("perl", "ruby") and command.has("-n", "-p", "-i")
        data = _data_files(shell, command, parsed) if loops else ""
        return one_liners.follow(shell, command, command.family, code) + data
    script = shell.known_content(command, operands[0]) if operands else command.stdin
    return one_liners.follow(shell, command, command.family, script or "")


def inline(shell: Shell, command: Command, parsed: Parsed) -> str:
    """`deno eval CODE`."""
    return one_liners.follow(shell, command, "node", " ".join(command.own_operands))


def awk(shell: Shell, command: Command, parsed: Parsed) -> str:
    scripts = [shell.known_content(command, path) or "" for path in parsed.roles.get("source", ())]
    for code in scripts + parsed.roles.get("code", []) or command.operands[:1]:
        one_liners.follow(shell, command, "awk", code)
    return _data_files(shell, command, parsed)


def _data_files(shell: Shell, command: Command, parsed: Parsed) -> str:
    if not command.has("-i"):
        return files.read(shell, command, parsed)
    for path in files.file_operands(command, parsed):
        shell.write(command, path)
    return ""
