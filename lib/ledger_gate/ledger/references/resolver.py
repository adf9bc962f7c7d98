"""Evaluates expressions across files: what a name refers to, and what type a value has."""

import posixpath
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from ledger_gate.ledger.references import foreign
from ledger_gate.ledger.references.codebase import Codebase, File
from ledger_gate.ledger.references.dialects import RESOLVED
from ledger_gate.ledger.references.facts import (
    ANY_COUNT,
    CALLABLES,
    EACH,
    NOT_CALLED,
    TYPES,
    WHOLE_EXPORT,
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
from ledger_gate.ledger.references.modules import Modules
from ledger_gate.ledger.references.scopes import (
    HOLDS_MEMBERS,
    bindings_in,
    by_call,
    members_in,
)
from ledger_gate.ledger.references.values import (
    ANYTHING,
    NO_TYPES,
    SELF,
    Entity,
    Foreign,
    Module,
    Types,
    Value,
    Values,
)

T = TypeVar("T")

_MAX_ALTERNATIVES = 8
_MAX_DEPTH = 60
_MAX_STEPS = 3000  # for one use
_VALUE_HOLDERS = frozenset(
    {"variable", "parameter", "receiver", "narrowed", "field", "attribute", "constant", "property"}
)


class Resolver:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self.modules = Modules(codebase)
        self._known: dict[object, Values] = {}
        self._active: set[object] = set()
        self._extended: dict[object, list[Entity]] = {}
        self._steps = 0

    def resolve(self, file: File, expression: Expression) -> Values:
        """The definitions that a use refers to, through any imports."""
        return self._afresh(lambda: self._definitions(file, expression, NO_TYPES))

    def evaluate(self, file: File, expression: Expression) -> Values:
        return self._afresh(lambda: self._evaluate(file, expression, NO_TYPES))

    def ancestors(self, entity: Entity) -> list[Entity]:
        found = {entity.key: entity}
        for one in (queue := [entity]):
            for base in self._afresh(partial(self._bases, one)):
                if isinstance(base, Entity) and base.key not in found:
                    found[base.key] = base
                    queue.append(base)
        return queue[1:]

    def holders(self, member: Entity) -> list[Entity]:
        """The type that has this member."""
        owner = member.owner
        if owner is None or owner.symbol.kind not in HOLDS_MEMBERS:
            return []
        if owner.symbol.kind != "impl":
            return [owner]
        return entities(self.evaluate(owner.file, owner.symbol.value)) or [owner]

    def member(self, holder: Value, name: str) -> list[Entity]:
        """In Java, the methods of that name, or else the field."""
        return entities(
            self._afresh(
                lambda: (
                    self._member(holder, name, ANY_COUNT) or self._member(holder, name, NOT_CALLED)
                )
            )
        )

    def _afresh(self, work: Callable[[], Values]) -> Values:
        self._steps = 0
        try:
            return work()
        except RecursionError:  # a chain too long to follow leaves the use unresolved
            return []

    def _once(self, key: object, work: Callable[[], Values], is_kept: bool = True) -> Values:
        """Guards against cycles and runaway work, and remembers what was found."""
        if is_kept and key in self._known:
            return self._known[key]
        self._steps += 1
        if key in self._active or len(self._active) > _MAX_DEPTH or self._steps > _MAX_STEPS:
            return []
        self._active.add(key)
        try:
            found = work()[:_MAX_ALTERNATIVES]
        finally:
            self._active.remove(key)
        if is_kept and (found or not self._active):
            self._known[key] = found
        return found

    def _definitions(self, file: File, expression: Expression, types: Types) -> Values:
        match expression:
            case Name():
                found = self._followed(self._lookup(file, expression, types))
                if file.language == "java" and (defined := entities(found)):
                    return [*by_call(defined, expression.argument_count)]
                return found
            case Member(of, name, count):
                holders = self._evaluate(file, of, types)
                return _each(holders, lambda holder: self._member(holder, name, count))
            case Own(symbol):
                return [Entity(file, symbol, types)]
        return self._evaluate(file, expression, types)

    def _followed(self, found: Values) -> Values:
        def follow(one: Value) -> Values:
            if not isinstance(one, Entity) or one.symbol.kind != "import":
                return [one]
            file, value = one.file, one.symbol.value
            return self._once((file, one.number), lambda: self._imported(file, value))

        return _each(found, follow)

    def _imported(self, file: File, value: Expression) -> Values:
        found = self._definitions(file, value, NO_TYPES)
        if isinstance(value, Import) and file.language == "script":
            # What `require` gives is what the module assigned, if it did.
            modules = [one for one in found if isinstance(one, Module)]
            return _each(modules, lambda one: self._export(one, WHOLE_EXPORT)) + found
        return found

    def _lookup(self, file: File, name: Name, types: Types) -> Values:
        scopes, language, count = file.facts.scopes, file.language, name.argument_count
        sees_members = language == "java" or language not in RESOLVED
        place: int | None = name.scope
        is_same_function = True
        while place is not None:
            scope, owner = scopes[place], file.owner(place)
            if sees_members and owner and owner.kind in HOLDS_MEMBERS and scope.owner is not None:
                this = Entity(file, scope.owner, types)
                holders = self._evaluate(file, owner.value, types) if owner.value else [this]
                inherited = _each(holders, lambda one: self._member(one, name.name, count))
                if found := entities(inherited):
                    return [*found]
            if bound := bindings_in(file, place, name, is_same_function):
                visible = [Entity(file, one, types if place else NO_TYPES) for one in bound]
                # `use a::a` does not refer to itself.
                if found := [one for one in visible if (file, one.number) not in self._active]:
                    return [*found]
                if file.facts.symbols[bound[0]].kind != "import":
                    return []
            if place == 0 and (shared := self._in_package(file, name.name, count)):
                return shared
            if starred := self._starred(file, place, name.name, count):
                return starred
            is_same_function = is_same_function and not (owner and owner.kind in CALLABLES)
            place = scope.parent
        if language == "rust" and name.name in self.modules.crates:
            return [self.modules.crates[name.name]]
        if language == "java" and name.name.islower() and count == NOT_CALLED:
            return [Module("java", name.name)]
        return [Foreign(name.name)] if language in RESOLVED else []

    def _in_package(self, file: File, name: str, count: int) -> Values:
        if file.language == "go":
            return self._in_go_folder(posixpath.dirname(file.path), name, file.facts.package)
        if file.language == "java":
            return self._in_java_package(file.facts.package, name)
        if file.language in RESOLVED:
            return []
        files = self.codebase.defining(name, file.language)
        return _each(files, lambda one: members_in(one, 0, name, count))

    def _in_go_folder(self, folder: str, name: str, package: str = "") -> Values:
        return [
            one
            for file in self.codebase.defining(name, "go", folder)
            if file.facts.package == package or not (package or "_test" in file.facts.package)
            for one in members_in(file, 0, name, NOT_CALLED)
            if one.symbol.kind != "import"
        ]

    def _in_java_package(self, package: str, name: str) -> Values:
        return [
            one
            for file in (self.codebase.defining(name, "java") if name[:1].isupper() else [])
            if file.facts.package == package
            for one in members_in(file, 0, name, NOT_CALLED)
            if one.symbol.kind != "import"
        ]

    def _starred(self, file: File, scope: int, name: str, count: int) -> Values:
        def work() -> Values:
            for wildcard in reversed(file.facts.scopes[scope].wildcards):
                for source in self._evaluate(file, wildcard, NO_TYPES):
                    if isinstance(source, Module) and source.language == "java":
                        found = self._in_java_package(source.path, name)
                    else:
                        found = self._member(source, name, count)
                    if found and not isinstance(source, Foreign):
                        return found
            return []

        has_any = file.facts.scopes[scope].wildcards
        return self._once((file, scope, name, count), work) if has_any else []

    def _export(self, module: Module, name: str, count: int = NOT_CALLED) -> Values:
        if (file := self.codebase.file(module.path)) is None:
            return []
        exports = file.facts.exports
        found = self._followed([*members_in(file, exports, name, count)])
        return found or self._starred(file, exports, name, count)

    def _member(self, holder: Value, name: str, count: int) -> Values:
        if isinstance(holder, Entity):
            types = {**holder.types, SELF: holder.types.get(SELF) or [holder]}
            key = (holder.file, holder.number, name)
            return self._once(key, lambda: self._inherited(holder, name, count, types), False)
        if isinstance(holder, Foreign):
            return [holder if holder is ANYTHING else Foreign(name, of=holder)]
        if holder.language == "go":
            return self._in_go_folder(holder.path, name)
        if holder.language == "java":
            inner = Module("java", f"{holder.path}.{name}".lstrip("."))
            outside = Foreign(name) if name[:1].isupper() else inner
            return self._in_java_package(holder.path, name) or [outside]
        found = self._export(holder, name, count)
        if holder.language == "script" and not found:
            whole = self._export(holder, WHOLE_EXPORT)
            if name == "default":
                return whole or [holder]
            return _each(_each(whole, self._value), lambda one: self._member(one, name, count))
        # In Rust a module and a function may have one name.
        return found or self.modules.child(holder, name)

    def _inherited(self, holder: Entity, name: str, count: int, types: Types) -> Values:
        file, symbol = holder.file, holder.symbol
        own = [] if symbol.body is None else members_in(file, symbol.body, name, count)
        if symbol.kind in TYPES and file.language not in ("python", "script", "java"):
            for extension in self._extensions(holder, name):
                own += members_in(extension.file, extension.symbol.body or 0, name, count)
        found = self._followed([one._replace(types=types) for one in by_call(own, count)])
        is_assigned = all(
            one.symbol.kind == "attribute" and not one.symbol.is_declared for one in own
        )
        if found and not (is_assigned and file.language == "python"):
            return found
        if symbol.kind == "namespace" and symbol.body is not None:
            return self._starred(file, symbol.body, name, count)
        outside: Values = []
        for base in self._bases(holder._replace(types=types)):
            if isinstance(base, Entity):
                base = base._replace(types={**base.types, SELF: types[SELF]})
            inherited = self._member(base, name, count)
            if entities(inherited):
                return inherited + found
            outside += inherited
        if not found and file.language == "rust":
            return self._derived(holder, name, count)
        return found or (outside if file.language in ("go", "java") else [])

    def _derived(self, holder: Entity, name: str, count: int) -> Values:
        """What Rust's `derive` and `Deref` add."""
        if name in ("clone", "default", "from", "to_owned"):
            return [holder]
        targets = [] if name == "Target" else self._member(holder, "Target", NOT_CALLED)
        values = _each(targets, lambda one: self._instance(one, (), holder.file))
        return _each(values, lambda one: self._member(one, name, count))

    def _extensions(self, holder: Entity, member: str = "") -> list[Entity]:
        language, name = holder.file.language, holder.symbol.name

        def work() -> list[Entity]:
            if language == "go":
                files = self.codebase.defining(member, "go", posixpath.dirname(holder.file.path))
            else:
                files = self.codebase.defining(name if language == "rust" else member, language)
            found = [Entity(file, one) for file in files for one in file.facts.extensions]
            return [
                one
                for one in found
                if one.symbol.name == name
                and isinstance(written := one.symbol.value, Instance)
                and holder.key
                in [of.key for of in entities(self._definitions(one.file, written.of, NO_TYPES))]
            ]

        key = (holder.key, "" if language == "rust" else member)
        if key not in self._extended:
            self._extended[key] = []
            self._extended[key] = work()
        return self._extended[key]

    def _bases(self, holder: Entity) -> Values:
        def work() -> Values:
            parts = [holder]
            if holder.file.language == "rust" and holder.symbol.kind in ("class", "enum"):
                parts += self._extensions(holder)
            elif holder.file.language == "script" and holder.symbol.kind in ("class", "interface"):
                same = members_in(holder.file, holder.symbol.scope, holder.symbol.name, NOT_CALLED)
                merged = [one for one in same if one.number > holder.number and one.symbol.body]
                parts += merged
            written = [(part.file, base) for part in parts for base in part.symbol.bases]
            return _each(written, lambda base: self._evaluate(*base, holder.types))

        is_plain = holder.types.keys() <= {SELF}
        return self._once((holder.file, holder.number, "<bases>"), work, is_plain)

    def _evaluate(self, file: File, expression: Expression, types: Types) -> Values:
        def each(of: Expression, then: Callable[[Value], Values]) -> Values:
            return _each(self._evaluate(file, of, types), then)

        def evaluated(expressions: tuple[Expression, ...]) -> tuple[Values, ...]:
            return tuple([self._evaluate(file, one, types) for one in expressions])

        match expression:
            case Name() | Member() | Own():
                found = self._definitions(file, expression, types)
                return _each(_preferring(found, is_type=False), self._value)
            case Instance(of, arguments):
                found, given = self._definitions(file, of, types), evaluated(arguments)
                found = _preferring(found, is_type=True)
                return _each(found, lambda one: self._instance(one, given, file, types))
            case Call(of, arguments, written):
                return each(
                    of,
                    lambda one: self._result(
                        one, file, evaluated(written), lambda: evaluated(arguments)
                    ),
                )
            case Builtin(name, arguments):
                return self._instance(Foreign(name), evaluated(arguments), file)
            case Item(of, position):
                return each(of, lambda one: self._item(one, position, file))
            case Either(options):
                return [one for values in evaluated(options) for one in values][:_MAX_ALTERNATIVES]
            case Import(name):
                return self._module(file, name)
            case Receiver():
                return self._receiver(file, expression, types)
            case Expected(of, position):
                return each(of, lambda one: self._expected(one, position, file))
        return []

    def _module(self, file: File, name: str) -> Values:
        if file.language != "java":
            return self.modules.find(file.language, file.path, name)
        outer, _, last = name.rpartition(".")
        holders = self._module(file, outer) if outer else [Module("java", "")]
        return _each(holders, lambda holder: self._member(holder, last, NOT_CALLED))

    def _receiver(self, file: File, receiver: Receiver, types: Types) -> Values:
        if receiver.is_super:
            return _each(entities(self._evaluate(file, receiver.of, types)), self._bases)
        this = types.get(SELF) or self._evaluate(file, receiver.of, types)
        return _each(this, lambda one: self._instance(one, (), file))

    def _value(self, found: Value) -> Values:
        """What a variable or a field holds. Anything else is its own value."""
        if not isinstance(found, Entity) or found.is_instance:
            return [found]
        if found.symbol.kind == "type parameter" or (
            found.symbol.kind == "type" and found.file.language != "python"
        ):
            return self._instance(found, (), found.file, found.types)
        if found.symbol.kind not in _VALUE_HOLDERS:
            return [found]
        has_members = found.symbol.body is not None and found.symbol.kind != "property"
        return ([found._replace(is_instance=True)] if has_members else []) + self._content(found)

    def _content(self, entity: Entity) -> Values:
        file, index, types, _ = entity
        value = entity.symbol.value
        return self._once((file, index), lambda: self._evaluate(file, value, types), not types)

    def _instance(
        self, of: Value, arguments: tuple[Values, ...], file: File, types: Types = NO_TYPES
    ) -> Values:
        if isinstance(of, Module):
            return []
        if isinstance(of, Foreign):
            if of.name in ("type", "Type") and arguments:
                return [one._replace(is_instance=False) for one in entities(arguments[0])]
            if of.name == "ReturnType" and arguments:
                return _each(arguments[0], lambda one: self._result(one, file, (), tuple))
            if of.name == "Self":
                return _each(types.get(SELF, []), lambda one: self._instance(one, (), file))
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
            return _each(
                held, lambda one: self._instance(one, arguments, file) if one != of else []
            )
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
                return self._instance(made, written, file)
            functions = self._signatures(callee)
            return _each(functions, lambda one: self._result(one, file, written, arguments))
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
            named = entities(self._definitions(function.file, inner.of, NO_TYPES))
            if named and named[0].symbol.kind == "type parameter":
                given = _each(arguments()[place : place + 1], list)
                if len(held) == 1:
                    given = _each(given, lambda one: self._held(one, function.file))
                found.setdefault(inner.of.name, given)
        return found

    def _held(self, value: Value, file: File) -> Values:
        if isinstance(value, Entity) and not value.is_instance:
            return self._instance(value, (), file)
        if isinstance(value, Entity):
            return next((one for name, one in value.types.items() if name != SELF), [])
        return self._item(value, 0, file)

    def _signatures(self, value: Entity) -> Values:
        """The functions that calling a value runs."""
        if value.file.language == "java":  # an interface with one method
            names = value.file.facts.scopes[value.symbol.body or 0].names
            found = _each(names, lambda name: self._member(value, name, ANY_COUNT))
        else:
            found = self._member(value, "__call__", ANY_COUNT) or self._bases(value)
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
            return _each(listed, lambda one: self._content(function._replace(number=one)))
        found = self._signatures(function) or self._member(function, "constructor", ANY_COUNT)
        return _each(entities(found), lambda one: self._expected(one, position, file))

    def _item(self, holder: Value, position: int, file: File) -> Values:
        if isinstance(holder, Foreign):
            return foreign.item(holder, position, file.language)
        if isinstance(holder, Module):
            return []
        if not holder.is_instance and holder.symbol.kind != "object":
            return [holder]  # as in `Stack[int]()`
        if methods := entities(
            self._member(holder, "__iter__" if position == EACH else "__getitem__", ANY_COUNT)
        ):
            found = _each(methods, self._content)
            outside = [one for one in found if isinstance(one, Foreign)]
            return (
                _each(outside, lambda one: self._item(one, EACH, file))
                if position == EACH
                else found
            )
        bases = [base for base in self._bases(holder) if isinstance(base, Foreign)]
        return _each(bases, lambda base: self._item(base, position, file))


def entities(values: Values) -> list[Entity]:
    return [value for value in values if isinstance(value, Entity)]


def _each(items: Iterable[T], then: Callable[[T], Iterable[Value]]) -> Values:
    found: Values = []
    for item in items:
        found += [value for value in then(item) if value not in found]
    return found[:_MAX_ALTERNATIVES]


def _preferring(found: Values, is_type: bool) -> Values:
    """TypeScript lets a type and a value have one name."""
    if len(found) < 2:
        return found
    kinds = TYPES if is_type else {"type", "interface"}
    wanted = [
        one for one in found if not isinstance(one, Entity) or (one.symbol.kind in kinds) == is_type
    ]
    return wanted or found
