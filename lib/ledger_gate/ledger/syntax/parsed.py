"""Definitions from a tree-sitter syntax tree."""

import importlib.resources  # each grammar needs it; loaded here, forked workers share it
import re
import time
from functools import cache

from tree_sitter import Language, Node, Parser

from ledger_gate.ledger.syntax.definition import TYPE_KINDS, VALUE_KINDS, Definition
from ledger_gate.ledger.syntax.grammars import Grammar

# Recovering from errors can take a parser minutes. Real code needs a tenth of this time.
_BASE_SECONDS = 0.2
_SECONDS_PER_BYTE = 2e-6
_CHUNK_BYTES = 16_384
_MAX_DEPTH = 60
_NAME_FIELDS = ("name", "declarator", "left", "key", "property")
_INNER_NAME_FIELDS = ("name", "declarator", "property", "type")
_NAME = re.compile(
    r"[$~#]?[^\W\d][\w$.:-]{0,200}[?!=]?"
    r"|operator ?[^\w\s]{1,3}|\[\]=?|<=>|===?|=~|<<"  # operators of C++, and Ruby's usual ones
)
_FUNCTION_VALUES = frozenset({"arrow_function", "function_expression", "generator_function"})
_C_TYPES = frozenset({"struct_specifier", "class_specifier", "union_specifier", "enum_specifier"})
_C_DECLARATIONS = frozenset({"declaration", "field_declaration"})
_SCOPES = TYPE_KINDS | {"impl", "namespace"}
# Nodes that wrap a name without a field that points to it.
_NAME_IS_LAST_CHILD = frozenset({"reference_declarator", "parenthesized_declarator", "type"})


def parse(grammar: Grammar, data: bytes) -> tuple[list[Definition], bool]:
    """The definitions in `data`, and whether the parser understood all of it."""
    root, is_whole = syntax_tree(grammar, data)
    if root is None:
        return [], False
    walk = _Walk(grammar, data)
    walk.enter(root, parent="", is_member=False, is_local=False, depth=0)
    return walk.found, is_whole and not root.has_error


def syntax_tree(grammar: Grammar, data: bytes) -> tuple[Node | None, bool]:
    """The root, and whether there was time to read all of `data`."""
    budget = _BASE_SECONDS + _SECONDS_PER_BYTE * len(data)
    by_clock, by_work = time.monotonic() + budget, time.thread_time() + budget

    def is_late(*_progress: object) -> bool:
        # Work is the measure, so that a busy machine changes nothing. The clock is cheaper to read.
        return time.monotonic() > by_clock and time.thread_time() > by_work

    def read(offset: int, _point: object) -> bytes:
        return b"" if is_late() else data[offset : offset + _CHUNK_BYTES]

    parser = Parser(_language(grammar.module, grammar.entry_point))
    try:
        tree = parser.parse(read, progress_callback=is_late)
    except ValueError:  # stopped by the deadline
        return None, False
    return tree.root_node, not is_late()


@cache
def _language(module: str, entry_point: str) -> Language:
    return Language(getattr(importlib.import_module(module), entry_point)())


class _Walk:
    def __init__(self, grammar: Grammar, data: bytes) -> None:
        self.found: list[Definition] = []
        self._grammar = grammar
        self._data = data
        self._nested = re.compile(grammar.nested) if grammar.nested else None
        self._last_hint = -1, -1

    def enter(self, node: Node, parent: str, is_member: bool, is_local: bool, depth: int) -> None:
        if depth > _MAX_DEPTH:
            return
        kinds, wrappers = self._grammar.kinds, self._grammar.wrappers
        for child in node.named_children:
            node_type = child.type
            if node_type in kinds and self._define(child, parent, is_member, is_local, depth):
                continue
            if not is_local and (node_type in wrappers or node_type in kinds):
                self.enter(child, parent, is_member, node_type in kinds, depth + 1)
            elif self._may_define(child.start_byte, child.end_byte):
                self.enter(child, parent, False, True, depth + 1)

    def _define(self, node: Node, parent: str, is_member: bool, is_local: bool, depth: int) -> bool:
        kind = _kind(node, self._grammar.kinds[node.type], self._data)
        if kind is None or (is_local and kind in VALUE_KINDS):
            return False
        inner_type = node.child_by_field_name("type")
        if inner_type is not None and inner_type.type in _C_TYPES:
            self._define(inner_type, parent, is_member, is_local, depth + 1)
        named = _name_node(node, kind)
        name = self._text(named) if named else ""
        if named is None or not _NAME.fullmatch(name):
            return False
        owner = self._written_owner(node, named)
        if kind == "function" and (is_member or owner):
            kind = "method"
        start, (end, end_column) = node.start_point[0] + 1, node.end_point
        end = max(start, end + bool(end_column))
        line = named.start_point[0] + 1
        self.found.append(Definition(name, kind, start, end, line, owner or parent))
        if kind in _SCOPES:
            self.enter(node, name, kind != "namespace", False, depth + 1)
        elif self._may_define(named.end_byte, node.end_byte):
            body = node.child_by_field_name("value") or node.child_by_field_name("right")
            self.enter(
                body if body and kind not in VALUE_KINDS else node, name, False, True, depth + 1
            )
        return True

    def _written_owner(self, node: Node, named: Node) -> str:
        """The owner in `func (s *Server) Run`, `void Server::run` or `server.run = function`."""
        if node.type == "method_declaration" and (receiver := node.child_by_field_name("receiver")):
            return "".join(re.findall(r"\w+", self._text(receiver).partition("[")[0])[-1:])
        before = self._data[max(node.start_byte, named.start_byte - 80) : named.start_byte]
        if not before.endswith((b".", b"::")):
            return ""
        names = re.findall(r"\w+", before.decode(errors="replace").partition("<")[0])
        return "".join([name for name in names if name not in ("prototype", "self", "def")][-1:])

    def _may_define(self, start: int, end: int) -> bool:
        # Each node on the way down to a hint would search for it again.
        if start <= self._last_hint[0] and self._last_hint[1] <= end:
            return True
        if hint := self._nested and self._nested.search(self._data, start, end):
            self._last_hint = hint.span()
        return bool(hint)

    def _text(self, node: Node) -> str:
        return self._data[node.start_byte : node.end_byte].decode(errors="replace")


def _kind(node: Node, kind: str, data: bytes) -> str | None:
    """Corrects the kind where the node's type alone does not tell it."""
    node_type = node.type
    if node_type in _C_TYPES:
        return kind if node.child_by_field_name("body") else None
    if kind not in VALUE_KINDS:
        return kind
    if node_type in _C_DECLARATIONS:
        inner = node.child_by_field_name("declarator")
        while inner is not None and inner.type != "function_declarator":
            inner = inner.child_by_field_name("declarator")
        return "declaration" if inner else kind
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    if value is None:
        return kind
    if value.type in _FUNCTION_VALUES:
        return "function"
    return None if data.startswith(b"require(", value.start_byte) else kind


def _name_node(node: Node, kind: str) -> Node | None:
    named = _first_field(node, ("type",) if kind == "impl" else _NAME_FIELDS)
    if named is None and node.type == "const_element":
        return node.named_children[0]
    while named is not None and named.named_child_count:
        if named.type in _NAME_IS_LAST_CHILD:
            named = named.named_children[-1]
        elif named.type in ("variable_name", "string", "generic_type"):
            named = named.named_children[0]
        elif named.type == "destructor_name":
            break
        else:
            named = _first_field(named, _INNER_NAME_FIELDS)
    return named


def _first_field(node: Node, fields: tuple[str, ...]) -> Node | None:
    for field in fields:
        if (child := node.child_by_field_name(field)) is not None:
            return child
    return None
