"""How TypeScript and JavaScript bind names: imports, exports, patterns and assignments."""

from tree_sitter import Node

from ledger_gate.ledger.references.facts import (
    WHOLE_EXPORT,
    Expression,
    Import,
    Item,
    Member,
    Name,
    Own,
    Symbol,
)
from ledger_gate.ledger.references.languages.reader import Reader, child_of_type, either, parts

FUNCTIONS = ("arrow_function", "function_expression", "generator_function")


class ScriptModules(Reader):
    def __init__(self, path: str, data: bytes) -> None:
        super().__init__(path, data)
        self.exports = self.new_scope(None, None)

    def function(self, symbol: int, node: Node) -> None:
        raise NotImplementedError

    def on_import_statement(self, node: Node) -> Expression:
        clause = child_of_type(node, "import_clause", "import_require_clause")
        source = node.child_by_field_name("source") or next(reversed(parts(clause)), None)
        module = Import(self.text(source)[1:-1])
        for item in parts(clause):
            if item.type == "identifier":
                self.imported(item, "default", self.text(item), Member(module, "default"))
            elif item.type == "namespace_import":
                self.imported(item, "default", self.text(parts(item)[0]), module)
            elif item.type == "named_imports":
                for one in parts(item):
                    name, alias = self._specifier(one)
                    self.imported(one, name, alias, Member(module, name))
        return None

    def _specifier(self, node: Node) -> tuple[str, str]:
        name = self.text(node.child_by_field_name("name"))
        return name, self.text(node.child_by_field_name("alias")) or name

    def on_export_statement(self, node: Node) -> Expression:
        source = node.child_by_field_name("source")
        module = source and Import(self.text(source)[1:-1])
        if clause := child_of_type(node, "export_clause"):
            for one in parts(clause):
                name, alias = self._specifier(one)
                value = Member(module, name) if module else Name(name, self.scope, len(self.data))
                self._export(one, alias, value, name)
        elif namespace := child_of_type(node, "namespace_export"):
            self._export(namespace, self.text(parts(namespace)[0]), module)
        elif module:
            self.scopes[self.exports].wildcards.append(module)
        elif child_of_type(node, "default", "="):
            name = "default" if child_of_type(node, "default") else WHOLE_EXPORT
            self._export_value(node, name, self.children(node)[-1])
        else:
            count = len(self.symbols)
            self.children(node)
            for item in self.symbols[count:]:
                if item.scope == 0 and item.name:
                    self._export(node, item.name, Name(item.name, 0, len(self.data)))
        return None

    def _export(self, node: Node, alias: str, value: Expression, name: str = "") -> None:
        if self.scope == 0:
            self.define(node, "import", value=value, scope=self.exports, spelled=alias)
        if name:
            self.use(node, name, value, "import").alias = alias

    def _export_value(self, node: Node, alias: str, value: Expression) -> None:
        if isinstance(value, Name):
            self.mark(value, "import")
            self._export(node, alias, value, value.name)
        else:
            name = self.symbols[value.symbol].name if isinstance(value, Own) else ""
            self._export(node, alias, value, name)

    def required(self, function: Node | None, arguments: list[Node]) -> Expression:
        """The module that a call loads, if it is `require` or `import`."""
        is_named = [argument.type for argument in arguments] == ["string"]
        if is_named and self.text(function) in ("require", "import"):
            return Import(self.text(arguments[0])[1:-1])
        return None

    def assign(
        self,
        name: Node | None,
        value: Node | None,
        node: Node,
        kind: str,
        expected: Expression = None,
        scope: int | None = None,
    ) -> Symbol:
        """Defines a name by its value, which may make it a function or an import."""
        spelled = self.text(name).strip("'\"")
        if value is not None and value.type in FUNCTIONS:
            kind = "function" if kind == "variable" else "method"
            symbol = self.define(name, kind, node, scope=scope, spelled=spelled)
            self.expected[value.id] = expected
            self.function(symbol, value)
            return self.symbols[symbol]
        given = self.expecting(value, expected)
        if name and _is_imported(given):
            source = given.name if isinstance(given, Member) else "default"
            self.use(name, source, self.mark(given, "import"), "import").alias = spelled
            kind = "import"
        symbol = self.define(name, kind, node, given, scope=scope, spelled=spelled)
        if isinstance(given, Own) and not self.symbols[given.symbol].name:
            self.symbols[given.symbol].name = spelled  # so that `name.member` finds its members
        return self.symbols[symbol]

    def bind(self, pattern: Node | None, value: Expression, node: Node) -> None:
        if pattern is None:
            return
        match pattern.type:
            case "identifier" if isinstance(value, Member) and _is_imported(value):
                self.mark(value, "import")
                self.imported(pattern, value.name, self.text(pattern), value)
            case "identifier":
                self.define(pattern, "variable", node, value)
            case "shorthand_property_identifier_pattern":
                kind = "import" if isinstance(value, Import) else "variable"
                member = self.member(value, pattern)
                self.define(pattern, kind, node, member)
                if kind == "import":
                    self.mark(member, kind)
            case "pair_pattern":
                key = pattern.child_by_field_name("key")
                self.visit(key)
                self.bind(pattern.child_by_field_name("value"), self.member(value, key), node)
            case "assignment_pattern" | "object_assignment_pattern":
                self.field(pattern, "right")
                self.bind(pattern.child_by_field_name("left"), value, node)
            case "array_pattern":
                for place, part in enumerate(parts(pattern)):
                    self.bind(part, Item(value, place), node)
            case "object_pattern" | "rest_pattern":
                for part in parts(pattern):
                    self.bind(part, value, node)
            case _:
                self.visit(pattern)

    def on_assignment_expression(self, node: Node) -> Expression:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        target = self.text(left)
        if target == "module.exports":
            value = self.visit(right)
            self._export_value(node, WHOLE_EXPORT, value)
            return value
        name = left and left.child_by_field_name("property")
        holder = target.rpartition(".")[0]
        members = self._members_of(holder) if name else None
        if members is None or self.text(name) in self.scopes[members].names:
            written = self.mark(self.visit(left), "write")
            value = self.expecting(right, written)
            if isinstance(written, Name):
                self.also_holds(written.name, value)
            return value
        item = self.assign(name, right, node, "attribute", scope=members)
        if members == self.exports and isinstance(item.value, Name) and item.kind == "attribute":
            item.kind = "import"
            self.use(node, item.value.name, item.value, "import").alias = item.name
            self.mark(item.value, "import")
        elif members != self.exports and item.kind == "attribute" and holder != "this":
            self.field(left or node, "object")
        return Own(self.scopes[members].names[item.name][-1])

    def _members_of(self, holder: str) -> int | None:
        """The scope to which `holder.name = ...` adds a member, in code that declares none."""
        if holder in ("exports", "module.exports"):
            return self.exports
        if self.path.endswith(("ts", "tsx")):
            return None
        if holder == "this":
            return self.body_of(self.this.symbol) if isinstance(self.this, Own) else None
        symbol = self._declaration(holder.removesuffix(".prototype"))
        if symbol is None or self.symbols[symbol].kind in ("import", "parameter"):
            return None
        item = self.symbols[symbol]
        if item.kind == "variable" and isinstance(item.value, Own):
            symbol = item.value.symbol
        return self.body_of(symbol)

    def also_holds(self, name: str, value: Expression) -> None:
        """A variable that was assigned to, or tested, may hold this value too."""
        symbol = self._declaration(name)
        if symbol is None or self.symbols[symbol].kind not in ("variable", "parameter"):
            return
        item = self.symbols[symbol]
        if not item.is_declared:
            item.value = either([item.value, value]) if item.value else value

    def _declaration(self, name: str) -> int | None:
        place: int | None = self.scope
        while place is not None:
            if bound := self.scopes[place].names.get(name):
                return bound[0]
            place = self.scopes[place].parent
        return None


def _is_imported(value: Expression) -> bool:
    return isinstance(value.of if isinstance(value, Member) else value, Import)
