"""The definitions that a question means by `name`, `Type.member` or `path:line`."""

import re

from ledger_gate.ledger.file_kinds import format_of, role_of
from ledger_gate.ledger.references.codebase import Codebase, File
from ledger_gate.ledger.references.facts import CALLABLES, TYPES
from ledger_gate.ledger.references.resolver import Resolver
from ledger_gate.ledger.references.scopes import HOLDS_MEMBERS
from ledger_gate.ledger.references.values import Entity
from ledger_gate.ledger.syntax.definition import SECONDARY_KINDS, Definition, name_parts

_PLACE = re.compile(r"(.+\.\w+)(?::(\d+)(?:[-:]\d+)?|::?([\w.:]+))")
_NOT_DEFINITIONS = frozenset(
    {"import", "parameter", "receiver", "narrowed", "type parameter", "impl", "object"}
)

Outlined = tuple[str, Definition]
"""A definition with the path of its file."""


def find_targets(resolver: Resolver, subject: str) -> list[Entity]:
    codebase = resolver.codebase
    if (place := _PLACE.fullmatch(subject)) and (file := _file_named(codebase, place[1])):
        if place[2]:
            return _at_line(file, int(place[2]))
        return [one for one in _named(resolver, place[3]) if one.file is file]
    if "." in subject and (file := _file_named(codebase, subject)):
        return [one for one in definitions_in(file) if one.symbol.scope == 0]
    return _named(resolver, subject)


def outlined(codebase: Codebase, subject: str) -> list[Outlined]:
    """The same from the index's outlines, for code that has no facts."""
    if place := _PLACE.fullmatch(subject):
        path = _full_path(codebase, place[1])
        if place[2]:
            around = [
                one for one in codebase.outline(path) if one.start <= int(place[2]) <= one.end
            ]
            return [(path, one) for one in around[-1:]]
        return [one for one in outlined(codebase, place[3]) if one[0] == path]
    *owners, name = name_parts(subject)
    found = [
        (path, one)
        for path in codebase.holding(name, "symbols")
        for one in codebase.outline(path)
        if one.name.removeprefix("#") == name and format_of(path) == "code"
    ]
    found = [one for one in found if one[1].kind not in SECONDARY_KINDS] or found
    owned = [one for one in found if [one[1].parent.rpartition(".")[2]] == owners[-1:]]
    named = [one for one in found if _is_named_by(one[0], owners)]
    return sorted(owned or named, key=lambda one: role_of(one[0]) != "source")


def _is_named_by(path: str, owners: list[str]) -> bool:
    return all(owner.lower() in path.lower() for owner in owners[-1:])


def _file_named(codebase: Codebase, path: str) -> File | None:
    return codebase.file(_full_path(codebase, path))


def _full_path(codebase: Codebase, path: str) -> str:
    path = path.removeprefix(f"{codebase.view.root}/").removeprefix("./")
    same = codebase.by_name.get(path.rpartition("/")[2], [])
    ending = [one for one in same if one.endswith(f"/{path}")]
    return ending[0] if len(ending) == 1 and path not in same else path


def definitions_in(file: File) -> list[Entity]:
    """All but local variables, and keys of objects that have no name."""
    return [Entity(file, one) for one in range(len(file.facts.symbols)) if _is_defined(file, one)]


def enclosing(file: File, line: int) -> list[Entity]:
    """The definitions around a line, from the outside in."""
    symbols = file.facts.symbols
    around = [place for place, one in enumerate(symbols) if one.start <= line <= one.end]
    found = [Entity(file, one) for one in around if _is_defined(file, one)]
    return sorted(found, key=lambda one: (one.symbol.start, -one.symbol.end))


def definition_at(file: File, line: int) -> Entity | None:
    """The test or the outermost function around a line, else whatever is defined there."""
    around = enclosing(file, line)
    functions = [one for one in around if one.symbol.kind in CALLABLES | {"property"}]
    tests = [one for one in functions if one.symbol.is_test]
    return next(iter([*tests, *functions, *around[-1:]]), None)


def _is_defined(file: File, index: int) -> bool:
    symbol = file.facts.symbols[index]
    if not symbol.name or symbol.kind in _NOT_DEFINITIONS:
        return False
    return symbol.kind != "variable" or not any(
        file.facts.symbols[one].kind in CALLABLES for one in file.around(symbol.scope)
    )


def _at_line(file: File, line: int) -> list[Entity]:
    around = enclosing(file, line)
    if here := [one for one in around if one.symbol.line == line]:
        return [next((one for one in here if one.symbol.kind in CALLABLES | TYPES), here[0])]
    return around[-1:]


def _named(resolver: Resolver, subject: str) -> list[Entity]:
    *owners, name = name_parts(subject)
    chosen = _defined_as(resolver.codebase, name, owners, "symbols")
    # An outline leaves some members out.
    chosen = chosen or _defined_as(resolver.codebase, name, owners, "body")
    if owners and not chosen:
        holders = _named(resolver, ".".join(owners))
        chosen = [member for holder in holders for member in resolver.member(holder, name)]
    main = [one for one in chosen if one.symbol.kind in CALLABLES | TYPES]
    # A key of some object, or a variable, does not compete with a function or a type.
    chosen = [one for one in chosen if not main or one in main or _is_in_type(one)]
    unique = {one.key: one for one in reversed(chosen)}.values()
    return sorted(unique, key=lambda one: (role_of(one.file.path) != "source", one.key))


def _defined_as(codebase: Codebase, name: str, owners: list[str], column: str) -> list[Entity]:
    def may_define(path: str) -> bool:
        text = codebase.text(path)
        places = f"{path.replace('-', '_')} crate"
        return name in text and all(owner in text or owner in places for owner in owners)

    files = map(codebase.file_if_affordable, filter(may_define, codebase.holding(name, column)))
    return [
        Entity(file, index)
        for file in filter(None, files)
        for index, symbol in enumerate(file.facts.symbols)
        if symbol.name.removeprefix("#") == name and _is_defined(file, index)
        if _is_in(Entity(file, index), owners)
    ]


def _is_in_type(entity: Entity) -> bool:
    return entity.owner is not None and entity.owner.symbol.kind in HOLDS_MEMBERS - {"object"}


def _is_in(entity: Entity, owners: list[str]) -> bool:
    """Whether these name the definition's type, module or package."""
    if not owners:
        return True
    file = entity.file
    holders = [file.facts.symbols[one].name for one in file.around(entity.symbol.scope)]
    places = [*re.split(r"[/.]", file.path.replace("-", "_")), file.facts.package, "crate"]
    named = [name for name in holders if name]
    return owners[-1] in (named[:2] or places) and set(owners) <= {*named, *places}
