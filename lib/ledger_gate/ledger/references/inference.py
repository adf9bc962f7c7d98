"""What type an expression has: through variables, calls, generics and containers."""

import weakref
from collections.abc import Callable

from ledger_gate.ledger.references import foreign
from ledger_gate.ledger.references.budget import Budget
from ledger_gate.ledger.references.codebase import Codebase, File
from ledger_gate.ledger.references.definitions import Definitions
from ledger_gate.ledger.references.facts import (
    ANY_COUNT,
    CALLABLES,
    EACH,
    TYPES,
    Builtin,
    Call,
    Either,
    Expected,
    Expression,
    Import,
    Instance,
    Item,
    Member,
    Name,
    Own,
    Receiver,
)
from ledger_gate.ledger.references.values import (
    ANYTHING,
    MAX_ALTERNATIVES,
    NO_TYPES,
    SELF,
    Entity,
    Foreign,
    Module,
    Types,
    Value,
    Values,
    entities,
    union,
)

_VALUE_HOLDERS = frozenset(
    {"variable", "parameter", "receiver", "narrowed", "field", "attribute", "constant", "property"}
)


class Inference:
    def __init__(self, codebase: Codebase, budget: Budget) -> None:
        self._budget = budget
        # A cycle would keep a question's files in memory until a full collection.
        self.definitions = Definitions(codebase, budget, weakref.proxy(self))

    def evaluate(self, file: File, expression: Expression, types: Types) -> Values:
        def each(of: Expression, then: Callable[[Value], Values]) -> Values:
            return union(self.evaluate(file, of, types), then)

        def evaluated(expressions: tuple[Expression, ...]) -> tuple[Values, ...]:
            return tuple([self.evaluate(file, one, types) for one in expressions])

        match expression:
            case Name() | Member() | Own():
                found = self.definitions.named(file, expression, types)
                return union(_preferring(found, is_type=False), self.value)
            case Instance(of, arguments):
                found, given = self.definitions.named(file, of, types), evaluated(arguments)
                found = _preferring(found, is_type=True)
                return union(found, lambda one: self.instance(one, given, file, types))
            case Call(of, arguments, written):
                return each(
                    of,
                    lambda one: self._result(
                        one, file, evaluated(written), lambda: evaluated(arguments)
                    ),
                )
            case Builtin(name, arguments):
                return self.instance(Foreign(name), evaluated(arguments), file)
            case Item(of, position):
                return each(of, lambda one: self._item(one, position, file))
            case Either(options):
                return [one for values in evaluated(options) for one in values][:MAX_ALTERNATIVES]
            case Import(name):
                return self.definitions.module(file, name)
            case Receiver():
                return self._receiver(file, expression, types)
            case Expected(of, position):
                return each(of, lambda one: self._expected(one, position, file))
        return []

    def _receiver(self, file: File, receiver: Receiver, types: Types) -> Values:
        if receiver.is_super:
            return union(entities(self.evaluate(file, receiver.of, types)), self.definitions.bases)
        this = types.get(SELF) or self.evaluate(file, receiver.of, types)
        return union(this, lambda one: self.instance(one, (), file))

    def value(self, found: Value) -> Values:
        """What a variable or a field holds. Anything else is its own value."""
        if not isinstance(found, Entity) or found.is_instance:
            return [found]
        if found.symbol.kind == "type parameter" or (
            found.symbol.kind == "type" and found.file.language != "python"
        ):
            return self.instance(found, (), found.file, found.types)
        if found.symbol.kind not in _VALUE_HOLDERS:
            return [found]
        has_members = found.symbol.body is not None and found.symbol.kind != "property"
        return ([found._replace(is_instance=True)] if has_members else []) + self._content(found)

    def _content(self, entity: Entity) -> Values:
        file, index, types, _ = entity
        value = entity.symbol.value
        return self._budget.once(
            (file, index), lambda: self.evaluate(file, value, types), not types
        )

    def instance(
        self, of: Value, arguments: tuple[Values, ...], file: File, types: Types = NO_TYPES
    ) -> Values:
        if isinstance(of, Module):
            return []
        if isinstance(of, Foreign):
            if of.name in ("type", "Type") and arguments:
                return [one._replace(is_instance=False) for one in entities(arguments[0])]
            if of.name == "ReturnType" and arguments:
                return union(arguments[0], lambda one: self._result(one, file, (), tuple))
            if of.name == "Self":
                return union(types.get(SELF, []), lambda one: self.instance(one, (), file))
            return foreign.instance(of.name, arguments or of.arguments, file.language)
        symbol = of.symbol
        if symbol.kind == "type parameter":
            return types.get(symbol.name) or self._content(of._replace(types=NO_TYPES))
        if of.is_instance and not arguments:
            return [of]
        given = dict(zip(symbol.type_parameters, arguments, strict=False))
        if symbol.kind == "type":
            return self._content(of._replace(types=given))
        if symbol.kind in _VALUE_HOLDERS:
            held = self._content(of)
            return union(held, lambda one: self.instance(one, arguments, file) if one != of else [])
        return [Entity(of.file, of.number, given, is_instance=True)]

    def _result(
        self,
        callee: Value,
        file: File,
        written: tuple[Values, ...],
        arguments: Callable[[], tuple[Values, ...]],
    ) -> Values:
        if isinstance(callee, Foreign):
            if callee is ANYTHING:
                return [callee]
            if written and callee.name[:1].isupper():
                return foreign.instance(callee.name, written, file.language)
            return foreign.result(callee, arguments(), file.language)
        if isinstance(callee, Module):
            return []
        symbol = callee.symbol
        if symbol.kind not in CALLABLES:
            if symbol.kind in TYPES and (not callee.is_instance or file.language == "rust"):
                is_variant = callee.owner and callee.owner.symbol.kind == "enum"
                made = callee.owner if is_variant and callee.owner else callee
                return self.instance(made, written, file)
            functions = self._signatures(callee)
            return union(functions, lambda one: self._result(one, file, written, arguments))
        if symbol.name[:1].isupper() and self._is_constructor(callee):
            return [callee._replace(is_instance=True)]
        types = {**callee.types, **dict(zip(symbol.type_parameters, written, strict=False))}
        if not written and (symbol.type_parameters or callee.file.language == "python"):
            types |= self._inferred(callee, arguments)
        return self._content(callee._replace(types=types))

    def _is_constructor(self, function: Entity) -> bool:
        """A JavaScript function that has members."""
        body = function.file.facts.scopes[function.symbol.body or 0].names.values()
        symbols = function.file.facts.symbols
        kinds = {symbols[one].kind for bound in body for one in bound}
        return function.file.language == "script" and bool(kinds & {"attribute", "method"})

    def _inferred(self, function: Entity, arguments: Callable[[], tuple[Values, ...]]) -> Types:
        """The type parameters that are all or the only part of a parameter's type."""
        found: dict[str, Values] = {}
        for place, parameter in enumerate(function.symbol.parameters[:3]):
            written = function.file.facts.symbols[parameter].value
            held = written.arguments if isinstance(written, Instance | Builtin) else ()
            inner = held[0] if len(held) == 1 else written
            if not (isinstance(inner, Instance) and isinstance(inner.of, Name)):
                continue
            named = entities(self.definitions.named(function.file, inner.of, NO_TYPES))
            if named and named[0].symbol.kind == "type parameter":
                given = union(arguments()[place : place + 1], list)
                if len(held) == 1:
                    given = union(given, lambda one: self._held(one, function.file))
                found.setdefault(inner.of.name, given)
        return found

    def _held(self, value: Value, file: File) -> Values:
        if isinstance(value, Entity) and not value.is_instance:
            return self.instance(value, (), file)
        if isinstance(value, Entity):
            return next((one for name, one in value.types.items() if name != SELF), [])
        return self._item(value, 0, file)

    def _signatures(self, value: Entity) -> Values:
        """The functions that calling a value runs."""
        if value.file.language == "java":  # an interface with one method
            names = value.file.facts.scopes[value.symbol.body or 0].names
            found = union(names, lambda name: self.definitions.member(value, name, ANY_COUNT))
        else:
            found = self.definitions.member(value, "__call__", ANY_COUNT) or self.definitions.bases(
                value
            )
        return [one for one in entities(found) if one.symbol.kind in CALLABLES]

    def _expected(self, function: Value, position: int, file: File) -> Values:
        if isinstance(function, Foreign):
            if function.name == "<callback>":
                return function.arguments[0]
            if function.name in ("Consumer", "Function", "Predicate", "FC") and function.arguments:
                return function.arguments[0]
            return [Foreign("<callback>", (foreign.callback_parameter(function, file.language),))]
        if isinstance(function, Module):
            return []
        if function.symbol.kind in CALLABLES:
            listed = function.symbol.parameters[position : position + 1]
            return union(listed, lambda one: self._content(function._replace(number=one)))
        found = self._signatures(function) or self.definitions.member(
            function, "constructor", ANY_COUNT
        )
        return union(entities(found), lambda one: self._expected(one, position, file))

    def _item(self, holder: Value, position: int, file: File) -> Values:
        if isinstance(holder, Foreign):
            return foreign.item(holder, position, file.language)
        if isinstance(holder, Module):
            return []
        if not holder.is_instance and holder.symbol.kind != "object":
            return [holder]  # as in `Stack[int]()`
        if methods := entities(
            self.definitions.member(
                holder, "__iter__" if position == EACH else "__getitem__", ANY_COUNT
            )
        ):
            found = union(methods, self._content)
            outside = [one for one in found if isinstance(one, Foreign)]
            return (
                union(outside, lambda one: self._item(one, EACH, file))
                if position == EACH
                else found
            )
        bases = [base for base in self.definitions.bases(holder) if isinstance(base, Foreign)]
        return union(bases, lambda base: self._item(base, position, file))


def _preferring(found: Values, is_type: bool) -> Values:
    """TypeScript lets a type and a value have one name."""
    if len(found) < 2:
        return found
    kinds = TYPES if is_type else {"type", "interface"}
    wanted = [
        one for one in found if not isinstance(one, Entity) or (one.symbol.kind in kinds) == is_type
    ]
    return wanted or found
