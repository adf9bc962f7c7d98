"""Commands whose output is a secret, such as `gh auth token`."""

from functools import lru_cache
from pathlib import Path

import msgspec

from ledger_gate.effects.command_patterns import CommandPattern
from ledger_gate.effects.model import Command

SECRET_PRINTERS = msgspec.json.decode(
    Path(__file__).with_suffix(".json").read_bytes(), type=list[str]
)


def prints_secret(command: Command) -> bool:
    return any(pattern.fits(command) for pattern in _patterns_for(command.family))


@lru_cache(maxsize=256)
def _patterns_for(family: str) -> list[CommandPattern]:
    own = (text for text in SECRET_PRINTERS if family in text.partition(" ")[0].split("|"))
    return list(map(CommandPattern, own))
