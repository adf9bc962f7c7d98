"""Facts from Java."""

from tree_sitter import Node

from ledger_gate.ledger.references.facts import (
    ANY_COUNT,
    EACH,
    SUBSCRIPT,
    Builtin,
    Expected,
    Expression,
    Import,
    Instance,
    Item,
    Member,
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

_TYPE_KINDS = {"interface_declaration": "interface", "enum_declaration": "enum"}
_LITERAL_TYPES = {
    "string_literal": "String",
    "character_literal": "char",
    "true": "boolean",
    "false": "boolean",
    "hex_integer_literal": "int",
    "decimal_integer_literal": "int",
    "decimal_floating_point_literal": "double",
}
_NUMBER_ENDINGS = {"l": "long", "f": "float"}
_HERITAGE = ("superclass", "super_interfaces", "extends_interfaces")


class Java(Reader):
    has_overloads = True
    literals = "void_type module_declaration"
    blocks = "block for_statement catch_clause try_with_resources_statement switch_block"
    transparent = "parenthesized_expression cast_expression type_bound assignment_expression"

    def on_integral_type(self, node: Node) -> Expression:
        return Builtin(self.text(node))

    on_boolean_type = on_floating_point_type = on_null_literal = on_integral_type

    def on_string_literal(self, node: Node) -> Expression:
        ending = self.text(node)[-1:].lower()
        by_ending = _NUMBER_ENDINGS.get(ending) if node.type.startswith("decimal") else None
        return Builtin(by_ending or _LITERAL_TYPES[node.type])

    on_true = on_false = on_character_literal = on_hex_integer_literal = on_string_literal
    on_decimal_integer_literal = on_decimal_floating_point_literal = on_string_literal

    def on_binary_expression(self, node: Node) -> Expression:
        values = self.children(node)
        if not child_of_type(node, "+", "-", "*", "/", "%"):
            return Builtin("boolean") if child_of_type(node, "==", "!=", "&&", "||") else None
        return Builtin("String") if Builtin("String") in values else values[0]

    def on_annotation(self, node: Node) -> Expression:
        annotation = Instance(self.mark(self.field(node, "name"), "type"))
        for pair in parts(node.child_by_field_name("arguments")):
            if isinstance(key := self.member(annotation, pair.child_by_field_name("key")), Member):
                key.argument_count = 0
            self.visit(pair.child_by_field_name("value") or pair)
        return None

    def on_package_declaration(self, node: Node) -> Expression:
        self.package = self.text(parts(node)[-1])
        return None

    def on_import_declaration(self, node: Node) -> Expression:
        path = self.text(parts(node)[0])
        if child_of_type(node, "asterisk"):
            self.scopes[0].wildcards.append(Import(path))
        else:
            holder, _, name = path.rpartition(".")
            self.imported(node, name, name, Member(Import(holder), name))
            if child_of_type(node, "static"):  # which also brings the methods of that name
                self.imported(node, name, name, Member(Import(holder), name, ANY_COUNT))
        return None

    def on_generic_type(self, node: Node) -> Expression:
        return with_arguments(self.visit(parts(node)[0]), self.children(parts(node)[-1]))

    def on_scoped_type_identifier(self, node: Node) -> Expression:
        of = self.visit(parts(node)[0])
        member = self.member(of.of if isinstance(of, Instance) else of, parts(node)[-1])
        return Instance(self.mark(member, "type"))

    def on_array_type(self, node: Node) -> Expression:
        return list_of(self.first(node))

    on_array_creation_expression = on_array_type

    def on_wildcard(self, node: Node) -> Expression:
        return next(reversed(self.children(node)), None)

    on_annotated_type = on_unary_expression = on_wildcard

    def on_catch_type(self, node: Node) -> Expression:
        return either(self.children(node))

    def on_class_literal(self, node: Node) -> Expression:
        return Builtin("Class", self.children(node))

    def on_type_parameter(self, node: Node) -> Expression:
        bound = self.visit(child_of_type(node, "type_bound"))
        self.type_parameter(child_of_type(node, "type_identifier"), bound)
        return None

    def on_class_declaration(self, node: Node) -> Expression:
        name = node.child_by_field_name("name")
        symbol = self.define(name, _TYPE_KINDS.get(node.type, "class"), node)
        with self.inside(symbol, Own(symbol)):
            for child in parts(node):
                if child.type in _HERITAGE:
                    self.inherit(symbol, self.children(child_of_type(child, "type_list") or child))
                elif child.type == "formal_parameters":  # of a record
                    for one in parts(child):
                        self.visit(child_of_type(one, "modifiers"))
                        value = self.field(one, "type")
                        self.define(one.child_by_field_name("name"), "field", one, value)
                        self.define(one.child_by_field_name("name"), "method", one, value)
                elif child != name:
                    self.visit(child)
        return None

    on_interface_declaration = on_enum_declaration = on_class_declaration
    on_record_declaration = on_annotation_type_declaration = on_class_declaration

    def on_enum_constant(self, node: Node) -> Expression:
        self.define(node.child_by_field_name("name"), "field", node, Instance(self.this))
        self.visit(child_of_type(node, "modifiers"))
        self.field(node, "arguments")
        return self._anonymous_class(node, Instance(self.this))

    def _anonymous_class(self, node: Node, base: Expression) -> Expression:
        if body := child_of_type(node, "class_body"):
            symbol = self.define(None, "class", node)
            self.inherit(symbol, [base])
            with self.inside(symbol, Own(symbol)):
                self.visit(body)
        return base

    def on_method_declaration(self, node: Node) -> Expression:
        modifiers = child_of_type(node, "modifiers")
        name = node.child_by_field_name("name")
        if "constructor" in node.type:
            symbol = self.define(name, "method", node, spelled="<init>")
        else:
            symbol = self.define(name, "method" if name else "function", node)
        item, expected = self.symbols[symbol], self.expected.get(node.id)
        item.is_test = any(
            self.text(one).split("(")[0].endswith("Test") for one in parts(modifiers)
        )
        item.is_test |= item.name.startswith("test")
        self.visit(modifiers)
        listed = node.child_by_field_name("parameters")
        with self.inside(symbol):
            self.field(node, "type_parameters")
            for place, one in enumerate(parts(listed) or filter(_is_name, [listed])):
                self._parameter(symbol, one or node, Expected(expected, place))
            self.visit(child_of_type(node, "throws"))
            result, body = self.field(node, "type"), self.field(node, "body")
            item.value = result or body
        return Own(symbol)

    on_constructor_declaration = on_compact_constructor_declaration = on_method_declaration
    on_annotation_type_element_declaration = on_lambda_expression = on_method_declaration

    def _parameter(self, function: int, node: Node, expected: Expression) -> None:
        if node.type == "spread_parameter":
            *_, written, declarator = parts(node)
            name = declarator.child_by_field_name("name")
            self.parameter(function, name, node, list_of(self.visit(written))).is_variadic = True
        else:
            self.visit(child_of_type(node, "modifiers"))
            name = node.child_by_field_name("name") or node
            self.parameter(function, name, node, self.field(node, "type") or expected)

    def on_local_variable_declaration(self, node: Node) -> Expression:
        self.visit(child_of_type(node, "modifiers"))
        declared = self._declared(node)
        kind = "variable" if node.type == "local_variable_declaration" else "field"
        for one in node.children_by_field_name("declarator"):
            value = self.expecting(one.child_by_field_name("value"), declared)
            self.define(one.child_by_field_name("name"), kind, one, declared or value)
        return None

    on_field_declaration = on_constant_declaration = on_local_variable_declaration

    def _declared(self, node: Node) -> Expression:
        written = node.child_by_field_name("type") or child_of_type(node, "catch_type")
        return None if self.text(written) == "var" else self.visit(written)

    def on_resource(self, node: Node) -> Expression:
        if name := node.child_by_field_name("name"):
            declared, value = self._declared(node), self.field(node, "value")
            self.define(name, "variable", node, declared or value)
            return None
        return self.first(node)

    on_catch_formal_parameter = on_resource

    def on_enhanced_for_statement(self, node: Node) -> Expression:
        declared, values = self._declared(node), self.field(node, "value")
        with self.inside():
            name = node.child_by_field_name("name")
            self.define(name, "variable", value=declared or Item(values, EACH))
            return self.field(node, "body")

    def on_instanceof_expression(self, node: Node) -> Expression:
        self.field(node, "left")
        self.field(node, "pattern")
        value = self.field(node, "right")
        if name := node.child_by_field_name("name"):
            self.define(name, "variable", value=value)
        return None

    def on_type_pattern(self, node: Node) -> Expression:
        self.define(parts(node)[-1], "variable", value=self.visit(parts(node)[0]))
        return None

    def on_ternary_expression(self, node: Node) -> Expression:
        return either(self.children(node)[1:])

    def on_array_access(self, node: Node) -> Expression:
        return Item(self.first(node), SUBSCRIPT)

    def on_field_access(self, node: Node) -> Expression:
        of, name = self.visit(parts(node)[0]), parts(node)[-1]
        return Instance(of) if name.type == "this" else self.member(of, name)

    on_scoped_identifier = on_field_access

    def on_method_reference(self, node: Node) -> Expression:
        of, *names = parts(node)
        if isinstance(member := self.member(self.visit(of), names[-1] if names else None), Member):
            member.argument_count = ANY_COUNT
        return None

    def on_method_invocation(self, node: Node) -> Expression:
        name, of = node.child_by_field_name("name"), node.child_by_field_name("object")
        callee = self.member(self.visit(of), name) if of else self.visit(name)
        call = self.call(callee, parts(node.child_by_field_name("arguments")))
        call.type_arguments = self.children(node.child_by_field_name("type_arguments"))
        return call

    def on_object_creation_expression(self, node: Node) -> Expression:
        if _is_name(outer := parts(node)[0]):
            self.visit(outer)
        value = self.field(node, "type")
        self.call(value, parts(node.child_by_field_name("arguments")))
        return self._anonymous_class(node, value)


def _is_name(node: Node | None) -> bool:
    return node is not None and node.type == "identifier"
