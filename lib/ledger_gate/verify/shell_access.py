"""What a shell command would do, in the terms of a run's rules.

The analysis of effects does the reading. It looks only for harm, so what is merely out of place,
such as an empty file in the wrong folder, is added here.
"""

import os
import re
from collections.abc import Iterator

from governed_agents.runs.permissions import Access
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.effects.analysis import analysis_of
from ledger_gate.effects.model import Command
from ledger_gate.effects.reach import may_mislead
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


def accesses_of(event: Event, context: Context) -> Iterator[Access]:
    analysis = context.once(analysis_of)
    if may_mislead(analysis.call.source):
        yield Access("unknown", "it may change which programs run or where they write")
    for effect in analysis.effects:
        if effect.kind == "run" and effect.command.program:
            yield from _of_program(effect.command, analysis.around)
        elif effect.kind in ("execute", "unclear", "multiply", "send"):
            yield Access("unknown", marks.replaced(effect.command.source)[:200])
        elif effect.path:
            kind = "write" if effect.kind == "permit" else effect.kind
            yield from _of_path(kind, effect.path, analysis.around)


def _of_program(command: Command, around: Surroundings) -> Iterator[Access]:
    program = marks.replaced(command.program)
    yield Access("run", marks.replaced(command.folder) + program)  # `workspace/cat` is not cat
    yield from _of_path("read", command.cwd, around)
    options = _UNFOLLOWED_OPTIONS.get(program)
    for word in command.arguments:
        if options and options.match(word):
            yield Access("unknown", f"{program} {word}")
        elif program in _DOES_TO_OPERANDS and not word.startswith("-"):
            yield from _of_path(_DOES_TO_OPERANDS[program], absolute(word, command.cwd), around)


def _of_path(kind: str, path: str, around: Surroundings) -> Iterator[Access]:
    if not marks.is_known(path):
        yield Access("unknown", f"the path {marks.replaced(path)}")
    elif path != os.devnull:
        try:
            yield from (
                Access(kind, each) for each in dict.fromkeys([path, *around.matching(path)])
            )
        except TooManyFiles:
            yield Access("unknown", f"{path} stands for too many files")
