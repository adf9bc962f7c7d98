"""What a shell command would do, in the terms of a run's rules.

The guard's analysis does the reading. It looks only for harm, so what is merely out of place,
such as an empty file in the wrong folder, is added here.
"""

import os
import re
from collections.abc import Iterator

from governed_agents.runs.permissions import Access
from ledger_gate.core.events import Event
from ledger_gate.effects.analysis import actions_of
from ledger_gate.effects.model import Command
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import absolute
from ledger_gate.effects.surroundings import Surroundings, TooManyFiles

_DOES_TO_OPERANDS = {
    **dict.fromkeys(("touch", "mkdir"), "write"),
    **dict.fromkeys(("cd", "ls", "wc", "find", "test", "["), "read"),
    "rmdir": "delete",
}
# These make links, or write to places that are not among the operands.
_UNFOLLOWED_OPTIONS = {
    "cp": re.compile(r"-[a-zA-Z]*[lsL]|--(?:l|sy|der|par)"),
    "find": re.compile(r"-f(?:print|ls|iles0|ollow)|-L"),
    "sort": re.compile(r"-[a-zA-Z]*T|--temp"),
}
_CHOOSES_PROGRAMS = re.compile(r"\b(?:PATH|BASH_ENV|(?:DY)?LD_\w+)\+?=")


def accesses_of(event: Event) -> Iterator[Access]:
    if setting := _CHOOSES_PROGRAMS.search(event.command or ""):
        yield Access("unknown", f"{setting[0]} changes which programs run")
    around = Surroundings(event.cwd)
    for action in actions_of(event, around):
        if action.kind == "run" and action.command.program:
            yield from _of_program(action.command, around)
        elif action.kind in ("execute", "unclear", "multiply", "send"):
            yield Access("unknown", marks.replaced(action.command.source)[:200])
        elif action.path:
            yield from _on("write" if action.kind == "permit" else action.kind, action.path, around)


def _of_program(command: Command, around: Surroundings) -> Iterator[Access]:
    program = marks.replaced(command.program)
    # `workspace/cat` is not cat.
    paths = (word.strip("'\"") for word in command.source.split())
    named = (p for p in paths if p.endswith(f"/{program}") and p not in command.arguments)
    yield Access("run", next(named, program))
    yield from _on("read", command.cwd, around)
    options = _UNFOLLOWED_OPTIONS.get(program)
    for word in command.arguments:
        if options and options.match(word):
            yield Access("unknown", f"{program} {word}")
        elif program in _DOES_TO_OPERANDS and not word.startswith("-"):
            yield from _on(_DOES_TO_OPERANDS[program], absolute(word, command.cwd), around)


def _on(kind: str, path: str, around: Surroundings) -> Iterator[Access]:
    if not marks.is_known(path):
        yield Access("unknown", f"the path {marks.replaced(path)}")
    elif path != os.devnull:
        try:
            yield from (
                Access(kind, each) for each in dict.fromkeys([path, *around.matching(path)])
            )
        except TooManyFiles:
            yield Access("unknown", f"{path} stands for too many files")
