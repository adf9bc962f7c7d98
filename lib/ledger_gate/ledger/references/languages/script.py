"""Facts from TypeScript and JavaScript."""

import re

from tree_sitter import Node

from ledger_gate.ledger.references.facts import (
    EACH,
    LITERAL,
    SUBSCRIPT,
    UNTYPED,
    Builtin,
    Call,
    Either,
    Expected,
    Expression,
    Instance,
    Item,
    Member,
    Name,
    Own,
)
from ledger_gate.ledger.references.languages.reader import (
    child_of_type,
    either,
    list_of,
    parts,
    with_arguments,
)
from ledger_gate.ledger.references.languages.script_modules import FUNCTIONS, ScriptModules

_TEST = re.compile(r"(?:it|test)(?:\.(?:only|concurrent|each)\b.*)?", re.DOTALL)
_OWN_THIS = ("function_declaration", "function_expression", "generator_function")
_TYPE_KINDS = {"interface_declaration": "interface", "enum_declaration": "enum"}


class Script(ScriptModules):
    literals = "string number true false null undefined regex literal_type jsx_closing_element"
    blocks = "statement_block for_statement switch_body"
    transparent = (
        "parenthesized_expression await_expression non_null_expression type_annotation type_query "
        "parenthesized_type readonly_type constraint default_type satisfies_expression"
    )
    spreads = "spread_element"

    def on_predefined_type(self, node: Node) -> Expression:
        return UNTYPED if self.text(node) in ("any", "unknown", "object") else LITERAL

    def on_this_type(self, node: Node) -> Expression:
        return self.on_this(node)

    def on_union_type(self, node: Node) -> Expression:
        return either(self.children(node))

    on_intersection_type = on_union_type

    def on_array_type(self, node: Node) -> Expression:
        return list_of(self.first(node))

    def on_tuple_type(self, node: Node) -> Expression:
        return Builtin("tuple", self.children(node))

    def on_generic_type(self, node: Node) -> Expression:
        return with_arguments(self.field(node, "name"), self._type_arguments(node))

    def _type_arguments(self, node: Node) -> tuple[Expression, ...]:
        return self.children(node.child_by_field_name("type_arguments"))

    def on_nested_type_identifier(self, node: Node) -> Expression:
        return Instance(self.mark(self.on_member_expression(node), "type"))

    def on_lookup_type(self, node: Node) -> Expression:
        of, key = self.children(node)[0], self.text(parts(node)[-1])
        return Member(of, key[1:-1]) if key[0] in "'\"" else Item(of, SUBSCRIPT)

    def on_type_parameter(self, node: Node) -> Expression:
        bound, default = self.field(node, "constraint"), self.field(node, "value")
        self.type_parameter(node.child_by_field_name("name"), bound or default)
        return None

    def on_type_alias_declaration(self, node: Node) -> Expression:
        symbol = self.define(node.child_by_field_name("name"), "type", node)
        with self.inside(symbol):
            self.field(node, "type_parameters")
            self.symbols[symbol].value = self.field(node, "value")
        return None

    def on_class_declaration(self, node: Node) -> Expression:
        kind = _TYPE_KINDS.get(node.type, "class")
        symbol = self.define(node.child_by_field_name("name"), kind, node)
        with self.inside(symbol, Own(symbol)):
            for child in parts(node):
                if child.type == "extends_type_clause":
                    self.inherit(symbol, self.children(child))
                elif child.type == "class_heritage":
                    self._heritage(symbol, child)
                elif child != node.child_by_field_name("name"):
                    self.visit(child)
        return Own(symbol)

    on_class = on_abstract_class_declaration = on_class_declaration
    on_interface_declaration = on_enum_declaration = on_class_declaration

    def _heritage(self, symbol: int, node: Node) -> None:
        for clause in parts(node):
            if clause.type == "implements_clause":
                self.inherit(symbol, self.children(clause))
            else:
                base = self.visit(clause.child_by_field_name("value") or clause)
                self.inherit(symbol, [Instance(base, self._type_arguments(clause))])

    def on_enum_body(self, node: Node) -> Expression:
        for child in parts(node):
            name = child.child_by_field_name("name") or child
            self.define(name, "field", child, self.field(child, "value"))
        return None

    def on_internal_module(self, node: Node) -> Expression:
        with self.inside(self.define(node.child_by_field_name("name"), "namespace", node)):
            self.children(node.child_by_field_name("body"))
        return None

    on_module = on_internal_module

    def on_object(self, node: Node) -> Expression:
        symbol = self.define(None, "object", node)
        expected = self.expected.get(node.id)
        with self.inside(symbol):
            for child in parts(node):
                self._property(symbol, child, expected)
        return Own(symbol)

    on_object_type = on_object

    def _property(self, holder: int, node: Node, expected: Expression) -> None:
        key = node.child_by_field_name("key")
        if node.type == "spread_element":
            self.symbols[holder].bases.append(self.first(node))
        elif node.type == "shorthand_property_identifier":
            self.define(node, "import", value=self.on_identifier(node))
        elif key is not None:
            if key.type == "computed_property_name":
                self.visit(key)
            wanted = expected and self.mark(self.member(expected, key), "key")
            self.assign(key, node.child_by_field_name("value"), node, "field", wanted)
        else:
            name = self.text(node.child_by_field_name("name"))
            self.expecting(node, expected and Member(expected, name))

    def on_public_field_definition(self, node: Node) -> Expression:
        for decorator in node.children_by_field_name("decorator"):
            self.visit(decorator)
        name = node.child_by_field_name("name") or node.child_by_field_name("property")
        self._declare(name, node, "field")
        return None

    on_field_definition = on_property_signature = on_public_field_definition

    def on_index_signature(self, node: Node) -> Expression:
        self.field(node, "index_type")
        self.visit(child_of_type(node, "mapped_type_clause"))
        self.define(None, "method", node, self.field(node, "type"), spelled="__getitem__")
        return None

    def on_variable_declarator(self, node: Node) -> Expression:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if name and name.type == "identifier":
            self._declare(name, node, "variable")
        else:
            declared, given = self.field(node, "type"), self.visit(value)
            self.bind(name, declared or given, node)
        return None

    def _declare(self, name: Node | None, node: Node, kind: str) -> None:
        value, declared = node.child_by_field_name("value"), self.field(node, "type")
        symbol = self.assign(name, value, node, kind, declared)
        if declared and symbol.kind == kind:
            symbol.value, symbol.is_declared = declared, True

    def on_function_declaration(self, node: Node) -> Expression:
        name, kind = node.child_by_field_name("name"), "function"
        if name and name.type == "computed_property_name":
            self.visit(name)
        if "method" in node.type:
            kind = "property" if child_of_type(node, "get", "set") else "method"
        spelled = "__call__" if node.type == "call_signature" else None
        symbol = self.define(name, kind, node, spelled=spelled)
        self.function(symbol, node)
        return Own(symbol)

    on_generator_function_declaration = on_function_signature = on_function_declaration
    on_method_definition = on_method_signature = on_function_declaration
    on_abstract_method_signature = on_call_signature = on_function_declaration
    on_arrow_function = on_function_type = on_function_declaration

    def on_function_expression(self, node: Node) -> Expression:
        with self.inside():  # only the function itself sees its name
            return self.on_function_declaration(node)

    on_generator_function = on_function_expression

    def function(self, symbol: int, node: Node) -> None:
        item, expected = self.symbols[symbol], self.expected.get(node.id)
        owner = self.scopes[item.scope].owner
        this: Expression = None
        if node.type in _OWN_THIS:
            this = Own(symbol) if item.name[:1].isupper() else UNTYPED
        if owner is not None and item.kind != "function" and node.type != "arrow_function":
            this = Own(owner)
        with self.inside(symbol, this):
            self.field(node, "type_parameters")
            single = node.child_by_field_name("parameter")
            listed = [single] if single else parts(node.child_by_field_name("parameters"))
            for one in listed:
                self._parameter(symbol, one, expected)
            result = self.field(node, "return_type")
            body = node.child_by_field_name("body")
            wanted = result or (expected and Call(expected))
            if body and body.type == "statement_block":
                self.expected[-self.scope] = wanted
                self.children(body)
            else:
                self.results.append(self.expecting(body, wanted))
            item.value = result or either(self.results)

    def on_return_statement(self, node: Node) -> Expression:
        scope = self.scopes[place := self.scope]
        while scope.owner is None and scope.parent is not None:
            scope = self.scopes[place := scope.parent]
        self.results += [self.expecting(one, self.expected.get(-place)) for one in parts(node)]
        return None

    def _parameter(self, function: int, node: Node, expected: Expression) -> None:
        pattern = node.child_by_field_name("pattern") or node.child_by_field_name("left") or node
        declared = self.field(node, "type")
        default = self.field(node, "value") or self.field(node, "right")
        if pattern.type == "this":
            self.this = declared
            return
        for decorator in node.children_by_field_name("decorator"):
            self.visit(decorator)
        place = len(self.symbols[function].parameters)
        value = declared or (Expected(expected, place) if expected else default or UNTYPED)
        name = pattern if pattern.type == "identifier" else None
        item = self.parameter(function, name, node, value)
        item.is_optional = node.type == "optional_parameter" or b"=" in [
            self.data[child.start_byte : child.end_byte] for child in node.children
        ]
        item.is_variadic = pattern.type == "rest_pattern"
        if name is None:
            self.bind(pattern, value, node)
        elif isinstance(self.this, Own) and child_of_type(
            node, "accessibility_modifier", "readonly"
        ):
            self.define(name, "field", node, value, scope=self.body_of(self.this.symbol))

    def on_for_in_statement(self, node: Node) -> Expression:
        right = node.child_by_field_name("right")
        with self.inside():
            value = Item(self.visit(right), EACH) if child_of_type(node, "of") else LITERAL
            self.bind(node.child_by_field_name("left"), value, right or node)
            self.field(node, "body")
        return None

    def on_catch_clause(self, node: Node) -> Expression:
        with self.inside():
            if caught := node.child_by_field_name("parameter"):
                self.bind(caught, UNTYPED, caught)
            self.field(node, "body")
        return None

    def on_member_expression(self, node: Node) -> Expression:
        inner = parts(node)
        return self.member(self.visit(inner[0]), inner[-1])

    on_nested_identifier = on_member_expression

    def on_subscript_expression(self, node: Node) -> Expression:
        return Item(self.children(node)[0], SUBSCRIPT)

    def on_array(self, node: Node) -> Expression:
        expected = self.expected.get(node.id)
        found = [self.expecting(one, expected and Item(expected, EACH)) for one in parts(node)]
        return list_of(either(found[:2]) if found else None)

    def on_as_expression(self, node: Node) -> Expression:
        return self.children(node)[-1]

    def on_ternary_expression(self, node: Node) -> Expression:
        return either(self.children(node)[1:])

    def on_binary_expression(self, node: Node) -> Expression:
        values, operator = self.children(node), self.text(node.child_by_field_name("operator"))
        if operator == "instanceof" and isinstance(values[0], Name):
            self.also_holds(values[0].name, Instance(values[-1]))
        return either(values) if operator in ("??", "||", "&&") else LITERAL

    def on_call_expression(self, node: Node) -> Expression:
        function = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        listed = node.child_by_field_name("arguments")
        nodes = parts(listed)
        if module := self.required(function, nodes):
            return module
        call = self.call(self.visit(function), nodes)
        call.type_arguments = self._type_arguments(node)
        test = call.arguments[1] if len(nodes) > 1 and nodes[1].type in FUNCTIONS else None
        if isinstance(test, Own) and _TEST.fullmatch(self.text(function)):
            item = self.symbols[test.symbol]
            item.name, item.is_test = self.text(nodes[0])[1:-1], True
        if self.text(function)[:20] == "Object.assign":
            return Either(call.arguments)
        return call

    on_new_expression = on_call_expression

    def on_jsx_opening_element(self, node: Node) -> Expression:
        name = node.child_by_field_name("name")
        is_tag = name is None or (name.type == "identifier" and self.text(name)[0].islower())
        component = None if is_tag else self.mark(self.visit(name), "call")
        for attribute in node.children_by_field_name("attribute"):
            inner = parts(attribute)
            if component and attribute.type == "jsx_attribute":
                self.mark(self.member(Expected(component, 0), inner[0]), "key")
            self.visit(attribute)
        return None

    on_jsx_self_closing_element = on_jsx_opening_element
