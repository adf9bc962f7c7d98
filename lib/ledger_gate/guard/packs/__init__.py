"""The built-in rules, one JSON file for each family. They ship with the code, so upgrades apply."""

from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

from ledger_gate.effects.model import Kind
from ledger_gate.effects.programs.secret_printers import SECRET_PRINTERS


class PackRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    reason: str
    instead: str = "Tell the user what you would change, and let them do it."
    decision: Literal["deny", "defer"] = "defer"
    on: tuple[Kind, ...] = ("run",)
    commands: list[str] = []  # patterns, as `runs(…)` takes them
    when: str = ""
    prints_secret: bool = False  # its commands are those that the analysis knows to print one

    def __post_init__(self) -> None:
        if self.prints_secret:
            self.commands.extend(SECRET_PRINTERS)


class Pack(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    title: str
    rules: list[PackRule]


FOLDER = Path(__file__).parent
# Where two rules are equally strict the earlier one is reported, so the specific come first.
_ORDER = (
    "self",
    "credentials",
    "git",
    "files",
    "downloads",
    "databases",
    "containers",
    "cloud",
    "system",
    "publishing",
    "analysis",
)


@cache
def packs() -> tuple[Pack, ...]:
    decode = msgspec.json.Decoder(Pack).decode
    return tuple(decode((FOLDER / f"{name}.json").read_bytes()) for name in _ORDER)
