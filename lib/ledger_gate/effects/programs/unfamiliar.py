"""Programs without a model, judged by what their arguments look like."""

import re

from ledger_gate.effects.model import Command
from ledger_gate.effects.programs.manual import family_of, has_manual
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.walk import Shell

# A program and how its next argument starts, where the two can hardly be anything but a command.
_TELLTALE = re.compile(
    r"rm -[a-zA-Z]*[rR]|(?:ba|z)?sh -[a-z]*c(?: |$)|(?:git|sudo|kubectl|terraform|docker|dd) [-a-z]"
)
_BEFORE_A_COMMAND = frozenset({"--", "exec", "run"})
_BEFORE_A_SCRIPT = frozenset({"-c", "--command", "--cmd", "--exec", "--run", "exec"})
_PLAIN_NAME = re.compile(r"[^\s=:*?[]{1,512}")  # no pattern, address or setting


def guess(shell: Shell, command: Command) -> str:
    """It may be a wrapper, and may print any file among its operands."""
    words = command.arguments
    for place, word in enumerate(words[:8]):
        before = words[place - 1] if place else ""
        if " " in word:
            if before in _BEFORE_A_SCRIPT and _TELLTALE.match(word):
                return shell.spawn(command, word)
        elif _TELLTALE.match(" ".join(words[place : place + 2])) or (
            before in _BEFORE_A_COMMAND and has_manual(family_of(word))
        ):
            return shell.start(command, words[place:])
    given = [command.stdin]
    for place, operand in enumerate(command.operands):
        is_path = place not in command.maybe_values and _PLAIN_NAME.fullmatch(operand)
        looks_hidden = is_path and (operand.startswith(".") or "/" in operand)
        if looks_hidden and shell.holds_secret(command, operand):
            given.append(shell.read(command, operand))
    return marks.derived("".join(given))
