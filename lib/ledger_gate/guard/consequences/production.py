"""Whether a command is aimed at a target that is named as production."""

import re
from itertools import pairwise

from msgspec.structs import replace

from ledger_gate.effects.analysis import Analysis
from ledger_gate.effects.model import Command, Effect
from ledger_gate.guard.consequences.contexts import TOOLS

_NAMED = r"(?i)(?<![a-z])(?<!non[-_])(?<!pre[-_])(?<!no[-_])(?:prod|production|prd)(?![a-z])"
_ADDS_TO_TARGET = r"kubectl config set-context |kubens "
_PROSE = ("-m", "--message", "--description", "--title")


def aims_at_production(analysis: Analysis, run: Effect) -> bool:
    command, around = run.command, analysis.around
    steps = [effect.command for effect in analysis.before(run) if effect.kind == "run"]
    variables = analysis.variables_of(run)
    words = _context(replace(command, variables=variables), steps, around.home)
    # A Compose file or an image for production is often run locally, so there the host decides.
    if not command.family.startswith("docker") or command.operands[:1] == ["stack"]:
        words += [*command.arguments, command.program]
        words += [f"{name}={value}" for name, value in variables.items()]
        words += [w for s in steps if re.match(_ADDS_TO_TARGET, s.text) for w in s.arguments]
        if command.cwd.startswith(f"{around.root}/"):
            words.append(command.cwd.removeprefix(around.root))
    prose = {word for option, word in pairwise(command.arguments) if option in _PROSE}
    # NODE_ENV chooses how to build, wherever the result goes.
    return any(
        re.search(_NAMED, word) and word not in prose and not re.search(r"NODE_ENV=|=false$", word)
        for word in words
    )


def _context(command: Command, steps: list[Command], home: str) -> list[str]:
    """The names of the target: as the command gives it, a step chose it, or the tool remembers."""
    if (tool := TOOLS.get(command.family)) is None:  # a script may use any of them
        choosers = [each.chosen_by for each in TOOLS.values()]
        return [w for s in steps if re.match("|".join(choosers), s.text) for w in s.arguments]
    names = tool.overridden_by.split()
    given = [command.variables[name] for name in names if name in command.variables]
    if given or command.has(*names):
        return given + command.values(*names)
    chosen = [step for step in steps if re.match(tool.chosen_by, step.text)]
    if chosen and not command.has("--context", "--kube-context"):
        return list(chosen[-1].arguments)
    return [] if command.remote else tool.remembered(command, home)
