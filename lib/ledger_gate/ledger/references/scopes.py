"""Which of a scope's bindings a name can mean."""

from ledger_gate.ledger.references.codebase import File
from ledger_gate.ledger.references.facts import ANY_COUNT, CALLABLES, NOT_CALLED, Name
from ledger_gate.ledger.references.values import Entity

HOLDS_MEMBERS = frozenset({"class", "interface", "enum", "object", "impl"})
_LOCALS = frozenset({"variable", "parameter", "narrowed"})
_ONLY_MEMBERS = frozenset({"attribute", "method"})


def bindings_in(file: File, scope: int, name: Name, is_same_function: bool) -> list[int]:
    bound = file.facts.scopes[scope].names.get(name.name)
    if not bound:
        return []
    symbols, language, owner = file.facts.symbols, file.language, file.owner(scope)
    if owner and owner.kind in HOLDS_MEMBERS:
        if language == "python" and is_same_function:
            return [one for one in bound if symbols[one].offset <= name.offset][-1:]
        return [one for one in bound if symbols[one].kind == "type parameter"]
    bound = [one for one in bound if symbols[one].kind not in _ONLY_MEMBERS]
    if language == "java" and name.argument_count != NOT_CALLED:
        return [one for one in bound if symbols[one].kind not in _LOCALS]
    reaching = [one for one in bound if symbols[one].offset <= name.offset]
    if scope and language in ("go", "rust", "java"):
        return reaching[-1:] or [one for one in bound if symbols[one].kind not in _LOCALS]
    if language != "python" or not (is_same_function and reaching):
        return [one for one in bound if symbols[one].kind != "narrowed"]
    found = []
    for one in reversed(reaching):
        found.append(one)
        if symbols[one].block_end >= name.offset:
            if symbols[one].kind == "narrowed" and symbols[one].block_end < _end(file, reaching):
                return [one]
            if symbols[one].kind != "narrowed":
                break
    return found + [one for one in bound if symbols[one].is_declared and one not in found]


def _end(file: File, bound: list[int]) -> int:
    return file.facts.symbols[bound[0]].block_end


def members_in(file: File, scope: int, name: str, count: int) -> list[Entity]:
    symbols, owner = file.facts.symbols, file.owner(scope)
    bound = file.facts.scopes[scope].names.get(name, [])
    if owner and owner.kind in CALLABLES:  # the rest are its locals
        bound = [one for one in bound if symbols[one].kind in _ONLY_MEMBERS]
    if len(bound) > 1:
        is_declared = {
            one: symbols[one].is_declared or symbols[one].kind == "property" for one in bound
        }
        bound = [one for one in bound if is_declared[one]] or bound
    return [Entity(file, one) for one in bound]


def by_call(members: list[Entity], count: int) -> list[Entity]:
    """In Java and Rust a field and a method can have one name, and in Java several methods."""
    if not members or members[0].file.language not in ("java", "rust"):
        return members
    called = [one for one in members if one.symbol.kind in CALLABLES]
    others = [one for one in members if one.symbol.kind not in CALLABLES]
    if members[0].file.language == "rust":
        return (others or called) if count == NOT_CALLED else (called or others)
    return others if count == NOT_CALLED else [one for one in called if accepts(one, count)]


def accepts(function: Entity, count: int, keywords: tuple[str, ...] = ()) -> bool:
    """Whether a call with this many arguments in all, some of them named, fits the parameters."""
    if count == ANY_COUNT:
        return True
    listed = [function.file.facts.symbols[one] for one in function.symbol.parameters]
    plain = [one for one in listed if not one.is_variadic]
    takes_more = {one.is_keyword_only for one in listed if one.is_variadic}
    positional = [one for one in plain if not one.is_keyword_only]
    unnamed = count - len(keywords)
    rest = [one for one in plain if one not in positional[:unnamed]]
    return (
        (unnamed <= len(positional) or False in takes_more)
        and (set(keywords) <= {one.name for one in rest} or True in takes_more)
        and all(one.is_optional or one.name in keywords for one in rest)
    )
