"""Whether a name surely refers to nothing, which is more than failing to resolve it."""

import builtins

from ledger_gate.ledger.references.codebase import File
from ledger_gate.ledger.references.facts import WHOLE_EXPORT, Expression, Import, Member, Name
from ledger_gate.ledger.references.resolver import Resolver
from ledger_gate.ledger.references.values import Entity, Foreign, Module, Value, entities

_MAX_HOPS = 8
# Every value of the language has these, or can be given them without a declaration.
_UNIVERSAL = {
    "python": {*dir(object), *dir(type)},
    "script": {"toString", "valueOf", "hasOwnProperty", "constructor", "name", "length"},
    "java": {"toString", "equals", "hashCode", "clone", "values", "valueOf", "name", "ordinal"},
    "rust": {"clone", "default", "from", "into", "to_string", "fmt", "eq", "cmp", "hash"},
    "go": set(),
}
_ADD_NOTHING = ("object", "ABC", "Generic", "Protocol", "Serializable")
_PREDECLARED = {"python": set(dir(builtins)), "go": {"min", "max", "clear", "any", "copy", "new"}}


def is_missing(resolver: Resolver, file: File, named: Expression, hops: int = 0) -> bool:
    if hops > _MAX_HOPS or entities(found := resolver.resolve(file, named)):
        return False
    if isinstance(named, Member):
        if named.name in _UNIVERSAL[file.language] or found:
            return False
        if holders := resolver.evaluate(file, named.of):
            return all(_lacks(resolver, holder, named.name, hops) for holder in holders)
        return is_missing(resolver, file, named.of, hops + 1)
    if isinstance(named, Import):  # of a file that was deleted
        return file.language in ("python", "script") and not found
    if not isinstance(named, Name):
        return False
    if imports := _imports_of(file, named.name):
        return all(is_missing(resolver, file, one, hops + 1) for one in imports)
    is_unbound = found == [Foreign(named.name)] and not file.facts.has_errors
    is_predeclared = named.name in _PREDECLARED.get(file.language, ())
    return is_unbound and not is_predeclared and _sees_all_wildcards(resolver, file)


def _imports_of(file: File, name: str) -> list[Expression]:
    return [one.value for one in file.facts.symbols if (one.kind, one.name) == ("import", name)]


def _lacks(resolver: Resolver, holder: Value, name: str, hops: int) -> bool:
    if isinstance(holder, Entity):
        family = [holder, *resolver.ancestors(holder)]
        return all(_is_closed(resolver, one) for one in family)
    if not isinstance(holder, Module) or holder.language in ("go", "java"):
        return isinstance(holder, Module)
    if (file := resolver.codebase.file(holder.path)) is None:
        return False
    exported = file.facts.scopes[file.facts.exports].names
    if name in exported:
        values = [file.facts.symbols[one].value for one in exported[name]]
        return all(is_missing(resolver, file, value, hops + 1) for value in values)
    if WHOLE_EXPORT in exported:
        whole = resolver.evaluate(file, file.facts.symbols[exported[WHOLE_EXPORT][-1]].value)
        return bool(whole) and all(_lacks(resolver, one, name, hops + 1) for one in whole)
    # A macro or `globals()` may define a name that is still written in the file.
    is_generated = file.language == "rust" and bool(file.facts.uses(name))
    is_dynamic = "__getattr__" in exported or bool(file.facts.uses("globals"))
    is_open = is_generated or is_dynamic or file.facts.has_errors
    return not is_open and _sees_all_wildcards(resolver, file)


def _is_closed(resolver: Resolver, holder: Entity) -> bool:
    """Whether all of a type's members are written in the project."""
    symbol, file = holder.symbol, holder.file
    if file.facts.has_errors or resolver.member(holder, "__getattr__"):
        return False
    if file.language == "java" and "lombok" in resolver.codebase.text(file.path):
        return False
    for base in symbol.bases:
        values = resolver.evaluate(file, base)
        is_bare = [one for one in values if isinstance(one, Foreign) and one.name in _ADD_NOTHING]
        if not values or len(entities(values)) + len(is_bare) < len(values):
            return False
    return True


def _sees_all_wildcards(resolver: Resolver, file: File) -> bool:
    sources = [
        resolver.evaluate(file, wildcard)
        for scope in file.facts.scopes
        for wildcard in scope.wildcards
    ]
    return all(values and not any(isinstance(one, Foreign) for one in values) for values in sources)
