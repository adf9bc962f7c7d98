"""Facts from Python."""

import re

from tree_sitter import Node

from ledger_gate.ledger.references.facts import (
    EACH,
    LITERAL,
    SUBSCRIPT,
    UNTYPED,
    Builtin,
    Call,
    Expression,
    Import,
    Instance,
    Item,
    Member,
    Name,
    Own,
    Receiver,
)
from ledger_gate.ledger.references.languages.reader import (
    Reader,
    child_of_type,
    either,
    list_of,
    parts,
)

_SEQUENCES = ("pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list")
_DOTTED = re.compile(r"[^\W\d][\w.]*")
_PROPERTY = re.compile(r"property\b|\.(?:setter|getter|deleter)\b")
_PLAIN_DECORATOR = re.compile(r"@(?:\w+\.)?(?:staticmethod|classmethod|abstractmethod|override)$")


class Python(Reader):
    literals = "integer float true false none ellipsis future_import_statement"
    transparent = "parenthesized_expression await"
    spreads = "list_splat dictionary_splat"

    def on_block(self, node: Node) -> Expression:
        before, self.block_end = self.block_end, node.end_byte
        self.children(node)
        self.block_end = before
        return None

    def on_string(self, node: Node) -> Expression:
        self.children(node)
        return LITERAL

    def on_import_statement(self, node: Node) -> Expression:
        for item in node.children_by_field_name("name"):
            alias = item.child_by_field_name("alias")
            module = self.text(item.child_by_field_name("name") or item)
            module = module if alias else module.partition(".")[0]
            self.imported(item, module, self.text(alias) or module, Import(module))
        return None

    def on_import_from_statement(self, node: Node) -> Expression:
        module = Import(self.text(node.child_by_field_name("module_name")))
        if child_of_type(node, "wildcard_import"):
            self.scopes[self.scope].wildcards.append(module)
        for item in node.children_by_field_name("name"):
            name = self.text(item.child_by_field_name("name") or item)
            alias = self.text(item.child_by_field_name("alias"))
            self.imported(item, name, alias or name, Member(module, name))
        return None

    def on_global_statement(self, node: Node) -> Expression:
        outer = 0 if node.type == "global_statement" else self.scopes[self.scope].parent or 0
        for name in parts(node):
            self.define(name, "import", value=Name(self.text(name), outer, len(self.data)))
        return None

    on_nonlocal_statement = on_global_statement

    def on_decorator(self, node: Node) -> Expression:
        return self.mark(self.first(node), "call")

    def on_class_definition(self, node: Node) -> Expression:
        listed = parts(node.child_by_field_name("superclasses"))
        bases = [self._type(base) for base in listed if base.type != "keyword_argument"]
        for option in listed:
            if option.type == "keyword_argument":
                self.visit(option)
        symbol = self.define(node.child_by_field_name("name"), "class", node)
        self.inherit(symbol, bases)
        with self.inside(symbol, Own(symbol)):
            self._type_parameters(node)
            self.field(node, "body")
        written = [one for base in bases if isinstance(base, Instance) for one in base.arguments]
        self.symbols[symbol].type_parameters += dict.fromkeys(
            one.of.name for one in written if isinstance(one, Instance) and isinstance(one.of, Name)
        )
        return None

    def on_function_definition(self, node: Node) -> Expression:
        outer = node.parent if node.parent and node.parent.type == "decorated_definition" else node
        decorators = [self.text(one) for one in parts(outer) if one.type == "decorator"]
        is_method = self.owner_kind == "class" and node.type != "lambda"
        kind = "method" if is_method else "function"
        if is_method and any(map(_PROPERTY.search, decorators)):
            kind = "property"
        symbol = self.define(node.child_by_field_name("name"), kind, outer)
        item = self.symbols[symbol]
        item.is_test = item.name.startswith("test")
        item.is_decorated = not all(map(_PLAIN_DECORATOR.match, decorators))
        listed = parts(node.child_by_field_name("parameters"))
        values = [self._parameter_value(one) for one in listed]
        result = self._type(node.child_by_field_name("return_type"))
        with self.inside(symbol):
            self._type_parameters(node)
            has_receiver = is_method and "@staticmethod" not in decorators
            if has_receiver and listed and not self.text(listed[0]).startswith("*"):
                is_class = "@classmethod" in decorators or item.name == "__new__"
                this = Receiver(self.this)
                value = Builtin("type", (this,)) if is_class else this
                self.define(_parameter_name(listed[0]), "receiver", listed[0], value)
                listed, values = listed[1:], values[1:]
            self._parameters(symbol, listed, values)
            body = self.field(node, "body")
            item.value = result or body or either(self.results)
        return Own(symbol)

    on_lambda = on_function_definition

    def _parameter_value(self, node: Node) -> Expression:
        declared, default = self._type(node.child_by_field_name("type")), self.field(node, "value")
        return declared or either([default, UNTYPED] if default else [UNTYPED])

    def _parameters(self, function: int, nodes: list[Node], values: list[Expression]) -> None:
        is_keyword_only = False
        for node, value in zip(nodes, values, strict=True):
            stars = self.text(node)[:2].count("*")
            if name := _parameter_name(node):
                item = self.parameter(function, name, node, list_of(value) if stars else value)
                item.is_optional = node.child_by_field_name("value") is not None
                item.is_variadic, item.is_keyword_only = stars > 0, is_keyword_only or stars == 2
                item.is_declared = node.child_by_field_name("type") is not None
            is_keyword_only = is_keyword_only or stars > 0

    def _type_parameters(self, node: Node) -> None:
        for one in parts(node.child_by_field_name("type_parameters")):
            name, *bound = parts(parts(one)[0]) or [one]
            self.type_parameter(name, self._type(bound[0]) if bound else None)

    def on_yield(self, node: Node) -> Expression:
        value = self.first(node)
        self.results.append(value if child_of_type(node, "from") else list_of(value))
        return None

    def on_assignment(self, node: Node) -> Expression:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        annotation = node.child_by_field_name("type")
        if self.scope == 0 and left and right and self._defines_type(node, left, right):
            return None
        declared, value = self._type(annotation), self.visit(right)
        if self.text(annotation).endswith(("Final", "ClassVar")):
            declared = None
        self._bind(left, declared or value, node, is_declared=declared is not None)
        return value

    def _defines_type(self, node: Node, left: Node, right: Node) -> bool:
        if self.text(right.child_by_field_name("function")).endswith("TypeVar"):
            self.field(right, "function")
            options = parts(right.child_by_field_name("arguments"))[1:]
            bounds = [self._type(one.child_by_field_name("value") or one) for one in options]
            self.define(left, "type parameter", node, either(bounds) if bounds else None)
            return True
        is_generic = right.type == "subscript" and re.match(r"(\w+\.)?[A-Z][a-z]", self.text(right))
        is_union = right.type == "binary_operator" and child_of_type(right, "|")
        is_alias = (is_generic or is_union) and re.fullmatch(r"_?[A-Z]+[a-z]\w*", self.text(left))
        if is_alias or self.text(node.child_by_field_name("type")).endswith("TypeAlias"):
            self.define(left, "type", node, self._type(right))
            return True
        return False

    def on_type_alias_statement(self, node: Node) -> Expression:
        left, right = parts(node)
        name = self.text(left).partition("[")[0]
        self.define(left, "type", node, self._type(right), spelled=name)
        return None

    def _bind(
        self, target: Node | None, value: Expression, node: Node, is_declared: bool = False
    ) -> None:
        if target is None:
            return
        if target.type == "identifier":
            if self._is_bound_as(self.text(target), "import") and self.scope:
                self.mark(self.visit(target), "write")
                return
            kind = "field" if self.owner_kind == "class" else "variable"
            if self.scope == 0 and self._is_bound_as(self.text(target), "variable"):
                self.mark(self.visit(target), "write")
            self.symbols[self.define(target, kind, node, value)].is_declared = is_declared
        elif target.type in _SEQUENCES:
            for place, part in enumerate(parts(target)):
                self._bind(part, Item(value, place), node)
        elif target.type in ("as_pattern_target", "parenthesized_expression", "list_splat_pattern"):
            self._bind(next(iter(parts(target)), None), value, node)
        else:
            self._assign_member(target, value, node, is_declared)

    def _assign_member(self, target: Node, value: Expression, node: Node, declared: bool) -> None:
        holder = self.text(target.child_by_field_name("object"))
        if isinstance(self.this, Own) and self._is_bound_as(holder, "receiver"):
            name, members = target.child_by_field_name("attribute"), self.body_of(self.this.symbol)
            is_first = self.text(name) not in self.scopes[members].names
            symbol = self.define(name, "attribute", node, value, scope=members)
            self.symbols[symbol].is_declared = declared
            if is_first:  # a base or a property may yet turn out to define it
                self.mark(self.visit(target), "binding")
                return
        self.mark(self.visit(target), "write")

    def _is_bound_as(self, name: str, *kinds: str) -> bool:
        bound = self.scopes[self.scope].names.get(name)
        return bound is not None and self.symbols[bound[0]].kind in kinds

    def on_named_expression(self, node: Node) -> Expression:
        value = self.field(node, "value")
        self._bind(node.child_by_field_name("name"), value, node)
        return value

    def on_as_pattern(self, node: Node) -> Expression:
        subject, place = parts(node)[0], node.parent.type if node.parent else ""
        if place == "except_clause":
            caught = parts(subject) if subject.type == "tuple" else [subject]
            value = either([self._type(one) for one in caught])
        else:
            value = Call(Member(self.visit(subject), "__enter__"))
        self._bind(parts(node)[-1], value, node)
        return None

    def on_for_statement(self, node: Node) -> Expression:
        left, right, *rest = parts(node)
        self._bind(left, Item(self.visit(right), EACH), right)
        for child in rest:
            self.visit(child)
        return None

    on_for_in_clause = on_for_statement

    def on_list_comprehension(self, node: Node) -> Expression:
        body, *clauses = parts(node)
        with self.inside():
            for clause in clauses:
                self.visit(clause)
            return list_of(self.visit(body))

    on_set_comprehension = on_generator_expression = on_list_comprehension
    on_dictionary_comprehension = on_list_comprehension

    def on_list(self, node: Node) -> Expression:
        return list_of(either(self.children(node)[:2] or [UNTYPED]))

    def on_dictionary(self, node: Node) -> Expression:
        values = [self.children(pair)[-1] for pair in parts(node) if parts(pair)]
        return Builtin("dict", (UNTYPED, either(values[:2] or [UNTYPED])))

    def on_tuple(self, node: Node) -> Expression:
        return Builtin("tuple", self.children(node)[:6])

    on_expression_list = on_tuple

    def on_boolean_operator(self, node: Node) -> Expression:
        return either(self.children(node))

    def on_conditional_expression(self, node: Node) -> Expression:
        return either(self.children(node)[::2])

    def on_attribute(self, node: Node) -> Expression:
        return self.member(self.field(node, "object"), node.child_by_field_name("attribute"))

    def on_dotted_name(self, node: Node) -> Expression:
        first, *rest = parts(node)
        value = self.visit(first)
        for name in rest:
            value = self.member(value, name)
        return value

    def on_subscript(self, node: Node) -> Expression:
        value, index = self.children(node)[0], parts(node)[-1]
        if index.type == "slice":
            return value
        return Item(value, int(text) if (text := self.text(index)) in ("0", "1") else SUBSCRIPT)

    def on_keyword_argument(self, node: Node) -> Expression:
        return self.field(node, "value")

    def on_call(self, node: Node) -> Expression:
        function, listed = (node.child_by_field_name(name) for name in ("function", "arguments"))
        name = self.text(function)[-80:].rpartition(".")[2]
        nodes = parts(listed) if listed is None or listed.type == "argument_list" else [listed]
        if name == "super":
            self.children(listed)
            return self.on_super(node)
        callee = self.visit(function)
        if name == "cast" and len(nodes) == 2:
            self.visit(nodes[1])
            return self._type(nodes[0])
        named = [one for one in nodes if one.type == "keyword_argument"]
        keywords = tuple(self.text(one.child_by_field_name("name")) for one in named)
        call = self.call(callee, [one for one in nodes if one not in named], keywords)
        for one in named:
            self.visit(one)
            if name[:1].isupper():  # the fields of a data class
                self.mark(self.member(Instance(callee), one.child_by_field_name("name")), "key")
        if name == "isinstance" and len(call.arguments) == 2:
            self._narrow(node, nodes[0], call.arguments[1])
        return call

    def _narrow(self, test: Node, subject: Node, types: Expression) -> None:
        if not (self.scope and self._is_bound_as(self.text(subject), "parameter", "variable")):
            return
        options = types.arguments if isinstance(types, Builtin) else (types,)
        symbol = self.define(subject, "narrowed", test, either(map(Instance, options)))
        holder = test.parent
        while holder and holder.type == "boolean_operator" and child_of_type(holder, "and"):
            holder = holder.parent
        if holder and (branch := holder.child_by_field_name("consequence")):
            self.symbols[symbol].block_end = branch.end_byte

    def _type(self, node: Node | None) -> Expression:
        """A value of the type that an annotation names."""
        if node is None:
            return None
        inner = parts(node)
        match node.type:
            case "type" | "parenthesized_expression" if inner:
                return self._type(inner[0])
            case "union_type" | "binary_operator":
                return either([self._type(one) for one in inner])
            case "generic_type" | "subscript":
                if self.text(inner[0]).endswith("Literal"):
                    self.children(node)
                    return LITERAL
                listed = parts(inner[1]) if node.type == "generic_type" else inner[1:]
                return Instance(self._named_type(inner[0]), tuple(map(self._type, listed)))
            case "list" | "tuple":
                return Builtin("tuple", tuple(map(self._type, inner)))
            case "string":
                return self._quoted_type(node)
        named = self._named_type(node)
        return named if named is LITERAL else Instance(named)

    def _named_type(self, node: Node) -> Expression:
        if node.type == "member_type":
            of = self._type(parts(node)[0])
            return self.member(of.of if isinstance(of, Instance) else of, parts(node)[-1])
        return self.mark(self.visit(node), "type")

    def _quoted_type(self, node: Node) -> Expression:
        found: list[Expression] = []
        for dotted in _DOTTED.findall(self.text(node)):
            value: Expression = None
            for name in dotted.split("."):
                value = Member(value, name) if value else Name(name, self.scope, len(self.data))
                self.use(node, name, value, "type")
            found.append(Instance(value))
        if "[" in self.text(node) and found and isinstance(found[0], Instance):
            return Instance(found[0].of, tuple(found[1:]))
        return either(found)


def _parameter_name(node: Node) -> Node | None:
    while node.type != "identifier":
        if not (inner := parts(node)):
            return None
        node = inner[0]
    return node
