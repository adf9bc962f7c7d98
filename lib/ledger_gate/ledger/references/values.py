"""What an expression can turn out to be."""

from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple, TypeAlias, TypeVar

from ledger_gate.ledger.references.codebase import File
from ledger_gate.ledger.references.facts import Symbol

T = TypeVar("T")

MAX_ALTERNATIVES = 8
NO_TYPES: "Types" = MappingProxyType({})
SELF = "<self>"


class Entity(NamedTuple):
    """A definition of the project, or with `is_instance` a value of that type."""

    file: File
    number: int
    types: "Types" = NO_TYPES
    is_instance: bool = False

    @property
    def symbol(self) -> Symbol:
        return self.file.facts.symbols[self.number]

    @property
    def key(self) -> tuple[str, int, str, int]:
        """The same for a name's repeated bindings, but not for Java's overloads."""
        symbol = self.symbol
        is_distinct = self.file.language in ("java", "rust") or not symbol.name
        return self.file.path, symbol.scope, symbol.name, self.number if is_distinct else 0

    @property
    def owner(self) -> "Entity | None":
        owner = self.file.facts.scopes[self.symbol.scope].owner
        return None if owner is None else Entity(self.file, owner)

    @property
    def qualified_name(self) -> str:
        owner = self.owner.symbol.name if self.owner else ""
        return f"{owner}.{self.symbol.name}" if owner else self.symbol.name


class Module(NamedTuple):
    """A file or a folder. In Java, the name of a package."""

    language: str
    path: str


class Foreign(NamedTuple):
    """Something that the project does not define, such as a list of things that it does."""

    name: str
    arguments: "tuple[Values, ...]" = ()
    of: "Foreign | None" = None
    """What it is a member of."""


Value: TypeAlias = Entity | Module | Foreign
Values: TypeAlias = list[Value]
"""The alternatives. There are none if the expression is not understood."""
Types: TypeAlias = Mapping[str, Values]
"""What type parameters stand for."""

ANYTHING = Foreign("any")
"""Has no declared type, or comes out of code that is not here. It may well be ours."""


def entities(values: Values) -> list[Entity]:
    return [value for value in values if isinstance(value, Entity)]


def union(items: Iterable[T], then: Callable[[T], Iterable[Value]]) -> Values:
    found: Values = []
    for item in items:
        found += [value for value in then(item) if value not in found]
    return found[:MAX_ALTERNATIVES]
