"""Facts from Rust."""

from tree_sitter import Node

from ledger_gate.ledger.references.facts import (
    ANY_COUNT,
    EACH,
    SUBSCRIPT,
    Builtin,
    Call,
    Expected,
    Expression,
    Import,
    Instance,
    Item,
    Member,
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

_TYPE_KINDS = {"trait_item": "interface", "enum_item": "enum", "type_item": "type"}
_WORDS = ("identifier", "self", "super", "crate")


class Rust(Reader):
    literals = "string_literal raw_string_literal integer_literal boolean_literal primitive_type"
    blocks = "while_expression"
    transparent = "parenthesized_expression await_expression unary_expression bracketed_type"

    def __init__(self, path: str, data: bytes) -> None:
        super().__init__(path, data)
        self._modules = [0]  # the scopes of the modules that are open

    def on_attribute_item(self, node: Node) -> Expression:
        self.visit(next(iter(parts(node)), node).child_by_field_name("arguments"))
        return None

    def on_lifetime(self, _node: Node) -> Expression:
        return None

    def on_mod_item(self, node: Node) -> Expression:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if body is None:
            self.define(name, "import", node, Import(self.text(name)))
            return None
        with self.inside(self.define(name, "namespace", node)):
            self._modules.append(self.scope)
            self.children(body)
            self._modules.pop()
        return None

    def _module(self, depth: int) -> Expression:
        if depth >= len(self._modules):
            return Import("super")
        owner = self.scopes[self._modules[-1 - depth]].owner
        return Import("self") if owner is None else Own(owner)

    def on_crate(self, _node: Node) -> Expression:
        return Import("crate")

    def on_super(self, _node: Node) -> Expression:
        return self._module(1)

    def on_self(self, node: Node) -> Expression:
        is_path = self.data.startswith(b"::", node.end_byte)
        return self._module(0) if is_path else self.on_this(node)

    def on_identifier(self, node: Node) -> Expression:
        return self.on_this(node) if self.text(node) == "Self" else super().on_identifier(node)

    def on_use_declaration(self, node: Node) -> Expression:
        self._use(node.child_by_field_name("argument") or node, None)
        return None

    def _use(self, node: Node, prefix: Expression) -> None:
        path = node.child_by_field_name("path")
        if node.type == "scoped_use_list":
            self._use(parts(node)[-1], self._path(path, prefix))
        elif node.type == "use_list":
            for item in parts(node):
                self._use(item, prefix)
        elif node.type == "use_wildcard":
            self.scopes[self.scope].wildcards.append(self._path(_first_part(node), prefix))
        else:
            value = self._path(path if node.type == "use_as_clause" else node, prefix)
            if isinstance(value, Name | Member):
                alias = self.text(node.child_by_field_name("alias"))
                self.imported(node, value.name, alias or value.name, value)

    def _path(self, node: Node | None, prefix: Expression) -> Expression:
        if node is None or (node.type == "self" and prefix):
            return prefix
        if node.type == "scoped_identifier":
            inner = self._path(node.child_by_field_name("path"), prefix)
            return self._path(node.child_by_field_name("name"), inner)
        if prefix:
            return Member(prefix, self.text(node))
        return Name(self.text(node), self.scope, 0) if node.type == _WORDS[0] else self.visit(node)

    def on_scoped_identifier(self, node: Node) -> Expression:
        return self.member(self.field(node, "path"), node.child_by_field_name("name"))

    def on_scoped_type_identifier(self, node: Node) -> Expression:
        return Instance(self.mark(self.on_scoped_identifier(node), "type"))

    def on_generic_type(self, node: Node) -> Expression:
        listed = parts(node.child_by_field_name("type_arguments"))
        arguments = tuple(self.visit(one) for one in listed if one.type != "lifetime")
        return with_arguments(self.field(node, "type"), arguments)

    on_generic_type_with_turbofish = on_generic_type

    def on_reference_type(self, node: Node) -> Expression:
        return self.children(node)[-1]

    on_pointer_type = on_dynamic_type = on_abstract_type = on_type_binding = on_reference_type
    on_reference_expression = on_type_cast_expression = on_qualified_type = on_reference_type
    on_else_clause = on_unsafe_block = on_async_block = on_reference_type

    def on_trait_bounds(self, node: Node) -> Expression:
        return either(filter(None, self.children(node)))

    on_bounded_type = on_trait_bounds

    def on_array_type(self, node: Node) -> Expression:
        return list_of(self.first(node))

    on_array_expression = on_array_type

    def on_tuple_type(self, node: Node) -> Expression:
        return Builtin("tuple", self.children(node))

    on_tuple_expression = on_tuple_type

    def on_function_type(self, node: Node) -> Expression:
        parameters = self.children(node.child_by_field_name("parameters"))
        return self.signature(node, parameters, self.field(node, "return_type"))

    def on_type_parameter(self, node: Node) -> Expression:
        bound, default = self.field(node, "bounds"), self.field(node, "default_type")
        self.type_parameter(node.child_by_field_name("name"), bound or default)
        return None

    def on_where_predicate(self, node: Node) -> Expression:
        bound = self.children(node)[-1]
        for symbol in self.scopes[self.scope].names.get(self.text(_first_part(node)), []):
            item = self.symbols[symbol]
            item.value = either([item.value, bound]) if item.value else bound
        return None

    def on_struct_item(self, node: Node) -> Expression:
        name = node.child_by_field_name("name")
        symbol = self.define(name, _TYPE_KINDS.get(node.type, "class"), node)
        self.symbols[symbol].offset = 0
        is_alias = node.type in ("type_item", "associated_type")
        with self.inside(symbol, None if is_alias else Own(symbol)):
            for child in parts(node):
                if child.type == "trait_bounds":
                    self.inherit(symbol, self.children(child))
                elif child != name:
                    value = self.visit(child)
                    if child == node.child_by_field_name("type"):
                        self.symbols[symbol].value = value
        return None

    on_union_item = on_enum_item = on_enum_variant = on_trait_item = on_struct_item
    on_type_item = on_associated_type = on_struct_item

    def on_field_declaration(self, node: Node) -> Expression:
        kind = "field" if node.type == "field_declaration" else "constant"
        self.define(node.child_by_field_name("name"), kind, node, self.field(node, "type"))
        return self.field(node, "value")

    on_const_item = on_static_item = on_field_declaration

    def on_ordered_field_declaration_list(self, node: Node) -> Expression:
        for place, one in enumerate(node.children_by_field_name("type")):
            self.define(one, "attribute", value=self.visit(one), spelled=str(place))
        return None

    def on_impl_item(self, node: Node) -> Expression:
        symbol = self.define(None, "impl", node)
        item = self.symbols[symbol]
        with self.inside(symbol):
            self.field(node, "type_parameters")
            self.visit(child_of_type(node, "where_clause"))
            self.this = item.value = self.field(node, "type")
            named = item.value.of if isinstance(item.value, Instance) else None
            item.name = named.name if isinstance(named, Name | Member) else "impl"
            self.inherit(symbol, filter(None, [self.field(node, "trait")]))
            self.field(node, "body")
        self.extensions.append(symbol)
        return None

    def on_macro_definition(self, node: Node) -> Expression:
        with self.inside(self.define(node.child_by_field_name("name"), "macro", node)):
            for rule in parts(node)[1:]:
                self.field(rule, "right")
        return None

    def on_function_item(self, node: Node) -> Expression:
        is_member = self.owner_kind in ("impl", "interface") and node.type != "closure_expression"
        name = node.child_by_field_name("name")
        symbol = self.define(name, "method" if is_member else "function", node)
        item, expected, before = self.symbols[symbol], self.expected.get(node.id), node
        while (before := before.prev_named_sibling or node).type == "attribute_item":
            item.is_test |= self.text(before).partition("(")[0].rstrip("]").endswith("test")
        with self.inside(symbol):
            self.field(node, "type_parameters")
            self.visit(child_of_type(node, "where_clause"))
            for place, one in enumerate(parts(node.child_by_field_name("parameters"))):
                pattern = one.child_by_field_name("pattern") or one
                if pattern.type not in ("self", "self_parameter", "attribute_item"):
                    value = self.field(one, "type") or Expected(expected, place)
                    self.parameter(symbol, None, one, value)
                    self._bind(pattern, value, one)
            result, body = self.field(node, "return_type"), self.field(node, "body")
            item.value = result or (None if name else body)
        return Own(symbol)

    on_function_signature_item = on_closure_expression = on_function_item

    def on_block(self, node: Node) -> Expression:
        with self.inside():
            return next(reversed(self.children(node)), None)

    def on_expression_statement(self, node: Node) -> Expression:
        return self.first(node)

    def on_if_expression(self, node: Node) -> Expression:
        with self.inside():
            return either(filter(None, self.children(node)[1:]))

    def on_let_declaration(self, node: Node) -> Expression:
        declared, value = self.field(node, "type"), self.field(node, "value")
        self.field(node, "alternative")
        self._bind(node.child_by_field_name("pattern"), declared or value, node)
        return None

    on_let_condition = on_let_declaration

    def on_for_expression(self, node: Node) -> Expression:
        values = node.child_by_field_name("value") or node
        with self.inside():
            self._bind(node.child_by_field_name("pattern"), Item(self.visit(values), EACH), values)
            return self.field(node, "body")

    def on_match_expression(self, node: Node) -> Expression:
        subject, results = self.field(node, "value"), []
        for arm in parts(node.child_by_field_name("body")):
            pattern = arm.child_by_field_name("pattern") or arm
            with self.inside():
                if (inner := _first_part(pattern)) != pattern.child_by_field_name("condition"):
                    self._bind(inner, subject, inner or arm)
                self.field(pattern, "condition")
                results.append(self.field(arm, "value"))
        return either(filter(None, results[:3]))

    def _bind(self, pattern: Node | None, value: Expression, node: Node) -> None:
        if pattern is None:
            return
        inner = parts(pattern)
        match pattern.type:
            case "identifier" if not self.text(pattern)[0].isupper():
                self.define(pattern, "variable", node, value)
            case "tuple_pattern" | "slice_pattern":
                for place, part in enumerate(inner):
                    self._bind(part, Item(value, place), node)
            case "tuple_struct_pattern":
                variant, name = self.visit(inner[0]), self.text(inner[0])
                for place, part in enumerate(inner[1:]):
                    content = Item(value, EACH) if name in ("Some", "Ok") else None
                    self._bind(part, content or Member(variant, str(place)), node)
            case "struct_pattern":
                holder = self.visit(inner[0])
                for part in (one for one in inner if one.type == "field_pattern"):
                    key = part.child_by_field_name("name")
                    held = self.member(holder, key)
                    if nested := part.child_by_field_name("pattern"):
                        self._bind(nested, held, node)
                    else:
                        self.define(key, "variable", node, held)
            case kind if kind.endswith("_pattern"):
                for part in inner:
                    self._bind(part, value, node)
            case _:
                self.visit(pattern)

    def on_struct_expression(self, node: Node) -> Expression:
        value = self.field(node, "name")
        for part in parts(node.child_by_field_name("body")):
            if part.type in ("field_initializer", "shorthand_field_initializer"):
                name = part.child_by_field_name("field") or parts(part)[-1]
                self.mark(self.member(value, name), "write")
            self.visit(part)
        return value

    def on_field_expression(self, node: Node) -> Expression:
        return self.member(self.field(node, "value"), node.child_by_field_name("field"))

    def on_try_expression(self, node: Node) -> Expression:
        return Item(self.first(node), EACH)

    def on_index_expression(self, node: Node) -> Expression:
        return Item(self.first(node), SUBSCRIPT)

    def on_call_expression(self, node: Node) -> Expression:
        function = node.child_by_field_name("function") or node
        generic = function if function.type == "generic_function" else node
        call = self.call(
            self.field(generic, "function"), parts(node.child_by_field_name("arguments"))
        )
        call.type_arguments = self.children(generic.child_by_field_name("type_arguments"))
        return call

    def on_macro_invocation(self, node: Node) -> Expression:
        self.mark(self.children(node)[0], "call")
        return None

    def on_token_tree(self, node: Node) -> Expression:
        """A macro's arguments are only tokens, in which paths and chains of calls still show."""
        value: Expression = None
        previous = ""
        for token in node.children:
            kind = token.type
            if kind == "token_tree" and previous == "identifier" and self.text(token)[0] == "(":
                self.visit(token)
                if isinstance(value, Name | Member):
                    value.argument_count = ANY_COUNT
                value = Call(self.mark(value, "call"))
            elif kind in _WORDS and previous in (".", "::"):
                value = self.member(value, token)
            elif kind == "?":
                value = Item(value, EACH)
            elif kind not in (".", "::", "await"):
                value = self.visit(token) if token.is_named else None
            previous = kind
        return None

    on_token_repetition = on_token_tree


def _first_part(node: Node) -> Node | None:
    return next(iter(parts(node)), None)
