"""Whether a command is aimed at a target that is named as production."""

import re
from itertools import pairwise

from ledger_gate.effects.analysis import Analysis
from ledger_gate.effects.model import Effect

_NAMED = r"(?i)(?<![a-z])(?<!non[-_])(?<!pre[-_])(?<!no[-_])(?:prod|production|prd)(?![a-z])"
_CHOOSES_TARGET = (
    r"kubectl config (?:use|set)-context|kubectx |kubens |(?:terraform|tofu) workspace select"
    r"|pulumi stack select|firebase use|gcloud config set project|az account set|export "
)
_PROSE = ("-m", "--message", "--description", "--title")


def aims_at_production(analysis: Analysis, run: Effect) -> bool:
    command = run.command
    words = [*command.arguments, command.program]
    words += [f"{name}={value}" for name, value in command.variables.items()]
    if command.cwd.startswith(f"{analysis.around.root}/"):
        words.append(command.cwd.removeprefix(analysis.around.root))
    for effect in analysis.before(run):
        step = effect.command
        if effect.kind == "run" and re.match(_CHOOSES_TARGET, step.text):
            words += step.arguments
    prose = {word for option, word in pairwise(command.arguments) if option in _PROSE}
    # NODE_ENV chooses how to build, wherever the result goes.
    return any(
        re.search(_NAMED, word) and word not in prose and not re.search(r"NODE_ENV=|=false$", word)
        for word in words
    )
