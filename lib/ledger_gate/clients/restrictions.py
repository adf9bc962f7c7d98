"""Simple rules, in terms that a client's own permission settings may be able to express."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from ledger_gate.base.files import Json


class Restriction(NamedTuple):
    kind: Literal["tool", "command", "in-command", "runs", "path", "in-path", "built-in"]
    text: str  # for `built-in`, the id of one of the guard's own rules
    tools: Sequence[str] = ()


class NoEquivalent(Exception):
    """Its text says why the client cannot express a rule."""


class ManagedFormat(Protocol):
    """The settings that an administrator gives a client, and that its users cannot change."""

    def entries(self, restriction: Restriction) -> list[str]:
        """Its permission rules for this. Raises `NoEquivalent`."""

    def settings(self, entries: dict[str, list[str]], any_user: bool, keep_own: bool) -> Json:
        """The whole file, with our hooks. `entries` are listed under `deny` and `ask`."""
