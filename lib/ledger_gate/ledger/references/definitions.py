"""Which definition a name or a member refers to, through scopes, imports and base types."""

import posixpath
from typing import Protocol

from ledger_gate.ledger.references.budget import Budget
from ledger_gate.ledger.references.codebase import Codebase, File
from ledger_gate.ledger.references.dialects import RESOLVED
from ledger_gate.ledger.references.facts import (
    CALLABLES,
    NOT_CALLED,
    TYPES,
    WHOLE_EXPORT,
    Expression,
    Import,
    Instance,
    Member,
    Name,
    Own,
)
from ledger_gate.ledger.references.modules import Modules
from ledger_gate.ledger.references.scopes import HOLDS_MEMBERS, bindings_in, by_call, members_in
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
    entities,
    union,
)


class Evaluator(Protocol):
    """To find `a.b` one must know the type of `a`, and to know that one must find `a`."""

    def evaluate(self, file: File, expression: Expression, types: Types) -> Values: ...

    def value(self, found: Value) -> Values: ...

    def instance(self, of: Value, arguments: tuple[Values, ...], file: File) -> Values: ...


class Definitions:
    def __init__(self, codebase: Codebase, budget: Budget, evaluator: Evaluator) -> None:
        self.codebase = codebase
        self.modules = Modules(codebase)
        self._budget = budget
        self._evaluator = evaluator
        self._extended: dict[object, list[Entity]] = {}

    def named(self, file: File, expression: Expression, types: Types) -> Values:
        match expression:
            case Name():
                found = self._followed(self._lookup(file, expression, types))
                if file.language == "java" and (defined := entities(found)):
                    return [*by_call(defined, expression.argument_count)]
                return found
            case Member(of, name, count):
                holders = self._evaluator.evaluate(file, of, types)
                return union(holders, lambda holder: self.member(holder, name, count))
            case Own(symbol):
                return [Entity(file, symbol, types)]
        return self._evaluator.evaluate(file, expression, types)

    def _followed(self, found: Values) -> Values:
        def follow(one: Value) -> Values:
            if not isinstance(one, Entity) or one.symbol.kind != "import":
                return [one]
            file, value = one.file, one.symbol.value
            return self._budget.once((file, one.number), lambda: self._imported(file, value))

        return union(found, follow)

    def _imported(self, file: File, value: Expression) -> Values:
        found = self.named(file, value, NO_TYPES)
        if isinstance(value, Import) and file.language == "script":
            # What `require` gives is what the module assigned, if it did.
            modules = [one for one in found if isinstance(one, Module)]
            return union(modules, lambda one: self._export(one, WHOLE_EXPORT)) + found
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
                holders = (
                    self._evaluator.evaluate(file, owner.value, types) if owner.value else [this]
                )
                inherited = union(holders, lambda one: self.member(one, name.name, count))
                if found := entities(inherited):
                    return [*found]
            if bound := bindings_in(file, place, name, is_same_function):
                visible = [Entity(file, one, types if place else NO_TYPES) for one in bound]
                # `use a::a` does not refer to itself.
                if found := [
                    one for one in visible if not self._budget.is_active((file, one.number))
                ]:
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
        return union(files, lambda one: members_in(one, 0, name, count))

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
                for source in self._evaluator.evaluate(file, wildcard, NO_TYPES):
                    if isinstance(source, Module) and source.language == "java":
                        found = self._in_java_package(source.path, name)
                    else:
                        found = self.member(source, name, count)
                    if found and not isinstance(source, Foreign):
                        return found
            return []

        has_any = file.facts.scopes[scope].wildcards
        return self._budget.once((file, scope, name, count), work) if has_any else []

    def _export(self, module: Module, name: str, count: int = NOT_CALLED) -> Values:
        if (file := self.codebase.file(module.path)) is None:
            return []
        exports = file.facts.exports
        found = self._followed([*members_in(file, exports, name, count)])
        return found or self._starred(file, exports, name, count)

    def member(self, holder: Value, name: str, count: int) -> Values:
        if isinstance(holder, Entity):
            types = {**holder.types, SELF: holder.types.get(SELF) or [holder]}
            key = (holder.file, holder.number, name)
            return self._budget.once(
                key, lambda: self._inherited(holder, name, count, types), False
            )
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
            return union(
                union(whole, self._evaluator.value), lambda one: self.member(one, name, count)
            )
        # In Rust a module and a function may have one name.
        return found or self.modules.child(holder, name)

    def _inherited(self, holder: Entity, name: str, count: int, types: Types) -> Values:
        file, symbol = holder.file, holder.symbol
        own = [] if symbol.body is None else members_in(file, symbol.body, name, count)
        if symbol.kind in TYPES and file.language not in ("python", "script", "java"):
            for extension in self._extensions(holder, name):
                own += members_in(extension.file, extension.symbol.body or 0, name, count)
        if not own and file.language in ("ruby", "cs"):
            own = self._reopened(holder, name)
        found = self._followed([one._replace(types=types) for one in by_call(own, count)])
        is_assigned = all(
            one.symbol.kind == "attribute" and not one.symbol.is_declared for one in own
        )
        if found and not (is_assigned and file.language == "python"):
            return found
        if symbol.kind == "namespace" and symbol.body is not None:
            return self._starred(file, symbol.body, name, count)
        outside: Values = []
        for base in self.bases(holder._replace(types=types)):
            if isinstance(base, Entity):
                base = base._replace(types={**base.types, SELF: types[SELF]})
            inherited = self.member(base, name, count)
            if entities(inherited):
                return inherited + found
            outside += inherited
        if not found and file.language == "rust":
            return self._derived(holder, name, count)
        return found or (outside if file.language in ("go", "java") else [])

    def _reopened(self, holder: Entity, name: str) -> list[Entity]:
        """The members that other files add to a class or a module."""
        return [
            member
            for file in self.codebase.defining(name, holder.file.language)
            for number, symbol in enumerate(file.facts.symbols)
            if symbol.name == name
            and (owner := (member := Entity(file, number)).owner)
            and owner.qualified_name == holder.qualified_name
        ]

    def _derived(self, holder: Entity, name: str, count: int) -> Values:
        """What Rust's `derive` and `Deref` add."""
        if name in ("clone", "default", "from", "to_owned"):
            return [holder]
        targets = [] if name == "Target" else self.member(holder, "Target", NOT_CALLED)
        values = union(targets, lambda one: self._evaluator.instance(one, (), holder.file))
        return union(values, lambda one: self.member(one, name, count))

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
                in [of.key for of in entities(self.named(one.file, written.of, NO_TYPES))]
            ]

        key = (holder.key, "" if language == "rust" else member)
        if key not in self._extended:
            self._extended[key] = []
            self._extended[key] = work()
        return self._extended[key]

    def bases(self, holder: Entity) -> Values:
        def work() -> Values:
            parts = [holder]
            if holder.file.language == "rust" and holder.symbol.kind in ("class", "enum"):
                parts += self._extensions(holder)
            elif holder.file.language == "script" and holder.symbol.kind in ("class", "interface"):
                same = members_in(holder.file, holder.symbol.scope, holder.symbol.name, NOT_CALLED)
                merged = [one for one in same if one.number > holder.number and one.symbol.body]
                parts += merged
            written = [(part.file, base) for part in parts for base in part.symbol.bases]
            return union(written, lambda base: self._evaluator.evaluate(*base, holder.types))

        is_plain = holder.types.keys() <= {SELF}
        return self._budget.once((holder.file, holder.number, "<bases>"), work, is_plain)

    def module(self, file: File, name: str) -> Values:
        if file.language != "java":
            return self.modules.find(file.language, file.path, name)
        outer, _, last = name.rpartition(".")
        holders = self.module(file, outer) if outer else [Module("java", "")]
        return union(holders, lambda holder: self.member(holder, last, NOT_CALLED))
