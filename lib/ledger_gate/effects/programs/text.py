"""Programs whose output can be told from their arguments and input."""

import binascii
import os
import re

from ledger_gate.effects.line_filters import SEARCHERS
from ledger_gate.effects.model import Command
from ledger_gate.effects.programs import files
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import absolute
from ledger_gate.effects.shell.escapes import unescape
from ledger_gate.effects.shell.walk import Shell

_ECHO_OPTION = re.compile(r"-[neE]+")
_FORMAT = re.compile(r"%[-+ #0-9.]{0,12}([a-zA-Z%])")


def echo(shell: Shell, command: Command) -> str:
    words = command.arguments
    options = ""
    for word in words[:3]:
        if not _ECHO_OPTION.fullmatch(word):
            break
        options, words = options + word, words[1:]
    text = " ".join(words)
    text = unescape(text) if "e" in options else text
    return shown(shell, command, text if "n" in options else text + "\n")


def printf(shell: Shell, command: Command) -> str:
    if not command.operands:
        return ""
    template, values = unescape(command.operands[0]), command.operands[:0:-1]

    def fill(conversion: re.Match[str]) -> str:
        if conversion[1] == "%":
            return "%"
        value = values.pop() if values else ""
        return unescape(value) if conversion[1] == "b" else value

    pieces = []
    while True:
        left = len(values)
        shell.budget.spend(1 + template.count("%") // 8, len(template))
        pieces.append(_FORMAT.sub(fill, template))
        if len(values) in (0, left):
            break
    if name := command.value("-v"):
        shell.state.set(name, "".join(pieces))
        return ""
    return shown(shell, command, "".join(pieces))


def printenv(shell: Shell, command: Command) -> str:
    values = [shell.state.get(name) for name in command.operands]
    return shown(shell, command, "\n".join(values)) if values else all_variables(shell, command)


def all_variables(shell: Shell, command: Command) -> str:
    """They may always hold secrets, and surely do once this call has put some there."""
    values = "".join([*shell.state.variables.values(), *command.variables.values()])
    shell.budget.spend(characters=len(values))
    has_secrets = marks.SECRET in values or marks.TOKEN in values
    if command.into in SEARCHERS:
        shell.note("show", command, marks.PRIVATE)
    return shown(shell, command, marks.PRIVATE + marks.TOKEN * has_secrets)


def shown(shell: Shell, command: Command, text: str) -> str:
    if not command.into and not marks.is_known(text):
        shell.note("show", command, text)
    return text


def decode(shell: Shell, command: Command) -> str:
    """base64, xxd and the like, in either direction."""
    data = files.read_whole(shell, command)
    if not command.has("-d", "-D", "--decode", "--revert") and command.family != "uudecode":
        return marks.derived(data)
    try:
        packed = data.strip()
        raw = bytes.fromhex(packed) if command.has("--revert") else binascii.a2b_base64(packed)
    except ValueError:
        return marks.derived(data + marks.DECODED)
    return marks.DECODED + raw.decode(errors="replace")


def path_part(shell: Shell, command: Command) -> str:
    """pwd, dirname, basename, realpath and which."""
    path = command.operands[0] if command.operands else command.cwd
    if command.family == "dirname":
        return os.path.dirname(path.rstrip("/")) or ("." if marks.is_known(path) else path)
    if command.family == "basename":
        return os.path.basename(path.rstrip("/"))
    return f"/usr/bin/{path}" if command.family == "which" else absolute(path, command.cwd)


def mktemp(shell: Shell, command: Command) -> str:
    path = f"/tmp/tmp.XXXXXXXX{len(shell.folders)}"
    shell.folders.add(path)
    return path


def openssl(shell: Shell, command: Command) -> str:
    if command.has("-pubout", "-noout") and not command.has("-text"):
        return marks.OUTPUT
    data = "".join([shell.read(command, path) for path in command.values("-in")]) or command.stdin
    return marks.derived(data + marks.DECODED * command.has("--decode"))
