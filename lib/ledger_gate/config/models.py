"""The client's model aliases, from the cheapest to the strongest."""

from typing import get_args

from ledger_gate.config.advice import Alias
from ledger_gate.config.snapshot import InvalidDocument

LADDER: tuple[str, ...] = get_args(Alias)


def family_of(model: str) -> str | None:
    """The alias of an alias or of a full id such as `claude-opus-4-8`."""
    return next((alias for alias in LADDER if alias in model.lower()), None)


def rung_of(model: str) -> int:
    return LADDER.index(family) if (family := family_of(model)) else -1


def next_stronger(model: str) -> str:
    return LADDER[rung_of(model) + 1] if 0 <= rung_of(model) < len(LADDER) - 1 else model


def normalize_model(model: str) -> str:
    """An alias in the client's spelling; an id as it is."""
    return model.lower() if model.lower() in LADDER else model


def check_model(model: str | None, place: str) -> None:
    if model is None:
        return
    is_one_word = " " not in model and model.isprintable() and model[:1].isalnum()
    if not is_one_word or model.endswith((".", ",", ";")) or family_of(model) is None:
        raise InvalidDocument(f"{model!r} is no model: use {', '.join(LADDER)} or a full id", place)
