"""grep and its kin."""

import re

from governed_agents.secrets import find_secrets
from ledger_gate.effects.model import Command
from ledger_gate.effects.programs import files
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import located
from ledger_gate.effects.shell.walk import Shell
from ledger_gate.effects.surroundings import start_of

_NAMES_ONLY = ("--quiet", "--count", "--files-with-matches", "--files-without-match", "--files")
_NARROWING = ("--include", "--exclude", "--exclude-from", "--glob")
_SECRET_WORD = re.compile(r"(?i)secret|token|key|passw|credential|\baws_?$")


def search(shell: Shell, command: Command) -> str:
    if command.has(*_NAMES_ONLY):
        return marks.OUTPUT
    recursive = command.family != "grep" or command.has("--recursive")
    patterns = command.values("-e") or command.operands[:1]
    wants_secrets = not command.has("-v") and any(map(_SECRET_WORD.search, patterns))
    if marks.PRIVATE in command.stdin and wants_secrets:
        command.stdin += marks.TOKEN
        shell.note("show", command, "" if command.into else marks.TOKEN)
    for glob in command.values("--include", "--glob"):
        if glob[:1] != "!" and shell.holds_secret(command, f"**/{glob}"):
            return shell.read(command, f"**/{glob}")
    # The others skip hidden and ignored files.
    if command.has("--recursive") and not (command.remote or command.has(*_NARROWING)):
        for folder in files.file_operands(command) or ["."]:
            if _finds_a_secret(command, patterns, located(command, f"{folder}/.env")):
                return shell.read(command, f"{folder}/.env")
    return files.read_whole(shell, command, recursive)


def _finds_a_secret(command: Command, patterns: list[str], path: str) -> bool:
    """Whether a plain word among the patterns is on a line of `path` that sets a secret."""
    settings = (start_of(path) or "").splitlines()
    lines = "\n".join(line for line in settings if find_secrets(line, path))
    words = "|".join(patterns).replace("\\|", "|")
    if command.has("-i"):
        lines, words = lines.lower(), words.lower()
    return any(word in lines for word in words.split("|", 100) if word)
