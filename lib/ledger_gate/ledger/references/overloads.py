"""Chooses among Java methods of one name by the types of a call's arguments."""

from ledger_gate.ledger.references.codebase import File
from ledger_gate.ledger.references.facts import Use
from ledger_gate.ledger.references.resolver import Resolver
from ledger_gate.ledger.references.values import ANYTHING, Entity, Foreign, Value, Values

_NUMBERS = ["byte", "short", "int", "long", "float", "double"]  # each widens to the later ones
_BOXES = {"Integer": "int", "Character": "char"} | {
    name.title(): name for name in ("boolean", "byte", "short", "long", "float", "double")
}
_NUMBER_BOXES = {box for box, plain in _BOXES.items() if plain in _NUMBERS}
_FINAL = {"String", "Class", "list", *_BOXES, *_BOXES.values()}
_UNKNOWN, _UNFIT = 20, 1000  # as distances between two types


def best_overloads(resolver: Resolver, file: File, use: Use, methods: list[Entity]) -> list[Entity]:
    """More than one if the types do not tell."""
    given = [resolver.evaluate(file, argument) for argument in use.arguments]
    costs = [_cost(resolver, method, given) for method in methods]
    least = min(costs)
    return [method for method, cost in zip(methods, costs, strict=True) if cost == least]


def _cost(resolver: Resolver, method: Entity, given: list[Values]) -> int:
    listed = [method.file.facts.symbols[one] for one in method.symbol.parameters]
    cost = 0
    for parameter, values in zip(listed, given, strict=False):
        wanted = resolver.evaluate(method.file, parameter.value)
        if parameter.is_variadic:
            return cost + _UNKNOWN + 1
        if len(values) == 1 and (known := _type_of(values[0])):
            cost += _distance(resolver, known, next(iter(wanted), ANYTHING))
    return cost + any(one.is_variadic for one in listed)


def _type_of(value: Value) -> Value | None:
    """Of a library's fields, only those like `Long.MAX_VALUE` have a known type."""
    if isinstance(value, Foreign) and value.of:
        return Foreign(_BOXES[value.of.name]) if value.of.name in _NUMBER_BOXES else None
    is_function = isinstance(value, Entity) and value.symbol.kind == "function"
    return None if value is ANYTHING or is_function else value


def _distance(resolver: Resolver, given: Value, wanted: Value) -> int:
    if wanted is ANYTHING:
        return _UNKNOWN - 1
    if isinstance(given, Entity):
        family = [one.key for one in (given, *resolver.ancestors(given))]
        if isinstance(wanted, Entity):
            return family.index(wanted.key) if wanted.key in family else _UNFIT
        return _UNFIT if isinstance(wanted, Foreign) and wanted.name in _FINAL else _UNKNOWN
    if not (isinstance(given, Foreign) and isinstance(wanted, Foreign)):
        return _UNKNOWN if given == Foreign("null") else _UNFIT
    return _between_names(given.name, wanted.name)


def _between_names(given: str, wanted: str) -> int:
    if given == wanted:
        return 0
    if given == "null":
        return _UNFIT if wanted in _BOXES.values() else _UNKNOWN
    plain, boxing = _BOXES.get(given, given), 10 * (given in _BOXES)
    if plain in _NUMBERS and wanted in _NUMBERS[_NUMBERS.index(plain) :]:
        return boxing + _NUMBERS.index(wanted)
    if plain in _NUMBERS and wanted == "Number":
        return 1 if boxing else 12
    if plain == _BOXES.get(wanted, wanted) or (given, wanted) == ("String", "CharSequence"):
        return 10
    if (given, wanted) == ("Class", "Type"):
        return 1
    return _UNFIT if given in _FINAL or wanted in _FINAL else _UNKNOWN - 2
