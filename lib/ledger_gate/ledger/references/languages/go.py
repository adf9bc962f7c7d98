"""Facts from Go."""

import re

from tree_sitter import Node

from ledger_gate.ledger.references.facts import (
    EACH,
    KEY,
    LITERAL,
    SUBSCRIPT,
    Builtin,
    Call,
    Expression,
    Import,
    Instance,
    Item,
    Name,
    Own,
)
from ledger_gate.ledger.references.languages.reader import (
    Reader,
    child_of_type,
    either,
    list_of,
    parts,
    with_arguments,
)

_TEST = re.compile(r"(?:Test|Example|Fuzz)(?![a-z])")
_PACKAGE_NAME = re.compile(r"(?:go-)?([\w-]+?)(?:-go|\.go|[./]v\d+)?$")


class Go(Reader):
    literals = "interpreted_string_literal raw_string_literal int_literal nil true false"
    blocks = (
        "block if_statement for_statement expression_switch_statement expression_case default_case "
        "communication_case"
    )
    transparent = (
        "parenthesized_expression pointer_type parenthesized_type slice_expression type_elem "
        "type_constraint type_conversion_expression variadic_argument"
    )
    spreads = "variadic_argument call_expression"  # a call may give several results

    def on_package_clause(self, node: Node) -> Expression:
        self.package = self.text(parts(node)[0])
        return None

    def on_import_spec(self, node: Node) -> Expression:
        module = Import(self.text(node.child_by_field_name("path"))[1:-1])
        usual = _PACKAGE_NAME.search(module.module)
        name = self.text(node.child_by_field_name("name")) or (usual[1] if usual else "")
        if name == ".":
            self.scopes[0].wildcards.append(module)
        else:
            self.define(node, "import", value=module, spelled=name)
        return None

    def on_slice_type(self, node: Node) -> Expression:
        return list_of(self.children(node)[-1])

    on_array_type = on_implicit_length_array_type = on_slice_type

    def on_channel_type(self, node: Node) -> Expression:
        return Builtin("map", self.children(node) * 2)

    def on_map_type(self, node: Node) -> Expression:
        return Builtin("map", self.children(node))

    def on_generic_type(self, node: Node) -> Expression:
        arguments = self.children(node.child_by_field_name("type_arguments"))
        return with_arguments(self.field(node, "type"), arguments)

    on_type_instantiation_expression = on_generic_type

    def on_qualified_type(self, node: Node) -> Expression:
        package, *_, name = parts(node)
        of = Name(self.text(package), self.scope, node.start_byte)
        return Instance(self.mark(self.member(of, name), "type"))

    def on_type_parameter_declaration(self, node: Node) -> Expression:
        bound = self.field(node, "type")
        for name in node.children_by_field_name("name"):
            self.type_parameter(name, bound)
        return None

    def on_type_spec(self, node: Node) -> Expression:
        underlying = node.child_by_field_name("type")
        kind = "interface" if underlying and underlying.type == "interface_type" else "class"
        kind = "type" if node.type == "type_alias" else kind
        symbol = self.define(node.child_by_field_name("name"), kind, node)
        with self.inside(symbol):
            self.field(node, "type_parameters")
            if kind == "type":
                self.symbols[symbol].value = self.visit(underlying)
            elif underlying and underlying.type in ("struct_type", "interface_type"):
                self._members(symbol, underlying)
            else:
                self.symbols[symbol].bases.append(self.visit(underlying))
        return None

    on_type_alias = on_type_spec

    def on_struct_type(self, node: Node) -> Expression:
        symbol = self.define(None, "object" if node.type == "struct_type" else "interface", node)
        with self.inside(symbol):
            self._members(symbol, node)
        return Instance(Own(symbol))

    on_interface_type = on_struct_type

    def _members(self, symbol: int, node: Node) -> None:
        for member in parts(child_of_type(node, "field_declaration_list") or node):
            if member.type == "type_elem":
                self.inherit(symbol, self.children(member))
            elif member.type != "field_declaration":
                self.visit(member)
            else:
                value, names = self.field(member, "type"), member.children_by_field_name("name")
                for name in names:
                    self.define(name, "field", member, value)
                if not names:
                    self.inherit(symbol, [value])
                    embedded = self.text(member.child_by_field_name("type")).partition("[")[0]
                    self.define(member, "attribute", value=value, spelled=embedded.split(".")[-1])

    def on_method_declaration(self, node: Node) -> Expression:
        receiver = next(iter(parts(node.child_by_field_name("receiver"))), node)
        owner, *variables = re.findall(r"\w+", self.text(receiver.child_by_field_name("type")))
        extension = self.define(None, "impl", node, Instance(Name(owner, 0, 0)))
        self.symbols[extension].name = owner
        self.extensions.append(extension)
        with self.inside(extension):
            for variable in variables:
                self.define(receiver, "type parameter", spelled=variable)
            self.on_function_declaration(node, receiver)
        return None

    def on_function_declaration(self, node: Node, receiver: Node | None = None) -> Expression:
        kind = "method" if node.type.startswith("method") else "function"
        symbol = self.define(node.child_by_field_name("name"), kind, node)
        item = self.symbols[symbol]
        item.is_test = bool(_TEST.match(item.name))
        with self.inside(symbol):
            self.field(node, "type_parameters")
            for name, value in self._declared([receiver] if receiver else []):
                self.define(name, "receiver", receiver, value)
            listed = parts(node.child_by_field_name("parameters"))
            for name, value in self._declared(listed):
                last = self.parameter(symbol, name, listed[-1], value)
            if listed and listed[-1].type == "variadic_parameter_declaration":
                last.is_variadic, last.value = True, list_of(last.value)
            item.value = self._result(node.child_by_field_name("result"))
            self.field(node, "body")
        return Own(symbol)

    on_func_literal = on_method_elem = on_function_type = on_function_declaration

    def _declared(self, nodes: list[Node]) -> list[tuple[Node | None, Expression]]:
        found: list[tuple[Node | None, Expression]] = []
        for node in nodes:
            value, names = self.field(node, "type"), node.children_by_field_name("name")
            found += [(name, value) for name in names] or [(None, value)]
        return found

    def _result(self, node: Node | None) -> Expression:
        if node is None or node.type != "parameter_list":
            return self.visit(node)
        results = self._declared(parts(node))
        for name, value in results:
            self.define(name, "variable", node, value)
        values = tuple(value for _, value in results)
        return values[0] if len(values) == 1 else Builtin("tuple", values)

    def on_var_spec(self, node: Node) -> Expression:
        names = [one for one in node.children_by_field_name("name") if one.is_named]
        self._bind(names, node.child_by_field_name("value"), node, self.field(node, "type"))
        return None

    on_const_spec = on_var_spec

    def on_short_var_declaration(self, node: Node) -> Expression:
        if not child_of_type(node, ":="):
            self.children(node)
            return None
        names = parts(node.child_by_field_name("left"))
        self._bind(names, node.child_by_field_name("right"), node, None)
        return None

    on_receive_statement = on_short_var_declaration

    def _bind(self, names: list[Node], right: Node | None, node: Node, typed: Expression) -> None:
        is_list = right is not None and right.type == "expression_list"
        values = self.children(right) if is_list else (self.visit(right),)
        if len(names) > len(values) and isinstance(values[0], Call):
            values = tuple(Item(values[0], place) for place in range(len(names)))
        for place, name in enumerate(names):
            value = values[place] if place < len(values) else LITERAL
            self.define(name, "variable", node, typed or value)

    def on_range_clause(self, node: Node) -> Expression:
        values, left = self.field(node, "right"), node.child_by_field_name("left")
        if not child_of_type(node, ":="):
            return self.visit(left)
        for name, position in zip(parts(left), (KEY, EACH), strict=False):
            self.define(name, "variable", node, Item(values, position))
        return None

    def on_type_switch_statement(self, node: Node) -> Expression:
        alias = next(iter(parts(node.child_by_field_name("alias"))), None)
        with self.inside():
            self.field(node, "initializer")
            value = self.field(node, "value")
            for case in (one for one in parts(node) if one.type.endswith("_case")):
                listed = [one for one in case.children_by_field_name("type") if one.is_named]
                types = [self.visit(one) for one in listed]
                with self.inside():
                    if alias:
                        self.define(alias, "variable", value=types[0] if len(types) == 1 else value)
                    for statement in parts(case)[len(listed) :]:
                        self.visit(statement)
        return None

    def on_selector_expression(self, node: Node) -> Expression:
        return self.member(self.field(node, "operand"), node.child_by_field_name("field"))

    def on_index_expression(self, node: Node) -> Expression:
        return Item(self.children(node)[0], SUBSCRIPT)

    def on_unary_expression(self, node: Node) -> Expression:
        value = self.first(node)
        return Item(value, EACH) if child_of_type(node, "<-") else value

    def on_binary_expression(self, node: Node) -> Expression:
        return either(self.children(node)[:1])

    def on_type_assertion_expression(self, node: Node) -> Expression:
        return self.children(node)[-1]

    def on_call_expression(self, node: Node) -> Expression:
        callee, listed = self.field(node, "function"), node.child_by_field_name("arguments")
        if isinstance(callee, Name) and callee.name in ("new", "make", "append"):
            return self.first(listed or node)
        call = self.call(callee, parts(listed))
        call.type_arguments = self.children(node.child_by_field_name("type_arguments"))
        return call

    def on_composite_literal(self, node: Node) -> Expression:
        value = self.field(node, "type")
        self._elements(node.child_by_field_name("body"), value)
        return value

    def _elements(self, node: Node | None, holder: Expression) -> None:
        for element in parts(node):
            *keys, value = parts(element) if element.type == "keyed_element" else [element]
            for key in (parts(one)[0] for one in keys):
                if key.type == "identifier" and not isinstance(holder, Builtin):
                    self.mark(self.member(holder, key), "write")
                else:
                    self.visit(key)
            for inner in parts(value):
                if inner.type == "literal_value":
                    self._elements(inner, Item(holder, EACH))
                else:
                    self.visit(inner)
