"""Facts from any other parsed language: the outline's definitions, and names by their scope."""

import re
from collections import defaultdict

from tree_sitter import Node

from ledger_gate.ledger.references.facts import Expression, Instance, Name, Own
from ledger_gate.ledger.references.languages.reader import Reader, line_of, parts
from ledger_gate.ledger.syntax.definition import CALLABLE_KINDS, TYPE_KINDS, Definition
from ledger_gate.ledger.syntax.outline import outline

_NAMES = re.compile(r"(?:\w+_)?identifier|constant|name|word|variable_name")
_IMPORTS = ("using_directive", "using_declaration", "namespace_use_declaration")
_HERITAGE = re.compile(r"superclass|base_list|base_(?:class_)?clause|class_interface_clause")
_DECLARES = re.compile(r".*parameters?(?:_declaration)?|(?:init|variable)_declarator|assignment")
_CALLS = ("call", "command_name")  # these need no brackets
_ACCESS = re.compile(rb"(\$?\w*)\s*(?:(?<!\.)\.|->|::)\s*\Z")
_ARGUMENTS = re.compile(rb"(?:<[\w\s,:]*>)?\s*\(")


class Other(Reader):
    def __init__(self, path: str, data: bytes) -> None:
        super().__init__(path, data)
        self._handlers.clear()
        self._defined: defaultdict[int, list[Definition]] = defaultdict(list)
        self._open: list[int] = []
        for item in outline(path, data):
            self._defined[item.line].append(item)

    def visit(self, node: Node | None) -> Expression:
        if node is None or node.type in _IMPORTS:
            return None
        if node.named_child_count:
            self.children(node)
        elif _NAMES.fullmatch(node.type):
            self._name(node)
        return None

    def _name(self, node: Node) -> None:
        line, name = line_of(node), self.text(node)
        while self._open and self.symbols[self._open[-1]].end < line:
            self._open.pop()
        self.scope = self.body_of(self._open[-1]) if self._open else 0
        if found := next((item for item in self._defined[line] if item.name == name), None):
            self._defined[line].remove(found)
            self._define(node, found)
        elif self.owner_kind in CALLABLE_KINDS and _is_declared(node):
            self.define(node, "variable")
        else:
            self._use(node)

    def _define(self, node: Node, found: Definition) -> None:
        kind = "class" if found.kind in TYPE_KINDS else found.kind
        if kind == "declaration":
            kind = "method" if self.owner_kind == "class" else "function"
        is_constructor = kind == "method" and found.name == found.parent
        if found.parent and kind == "method" and self.owner_kind != "class":
            extension = self.define(None, "impl", node)  # as in `void Server::run() {`
            self.symbols[extension].name = found.parent
            self.symbols[extension].value = Instance(self._named(node, found.parent))
            self.extensions.append(extension)
            self.scope = self.body_of(extension)
        symbol = self.define(node, kind, spelled="<init>" if is_constructor else None)
        item = self.symbols[symbol]
        item.start, item.end, item.offset = found.start, found.end, 0
        item.is_test = kind in CALLABLE_KINDS and "test" in self.path.lower()
        item.is_test &= found.name.startswith("test") or not self.path.endswith(".rb")
        if kind in CALLABLE_KINDS or kind == "class":
            self._open.append(symbol)

    def _named(self, node: Node, name: str) -> Expression:
        return Name(name, self.scope, node.start_byte)

    def _use(self, node: Node) -> None:
        types = [symbol for symbol in self._open if self.symbols[symbol].kind == "class"]
        start = node.start_byte
        if access := _ACCESS.search(self.data, max(0, start - 60), start):
            holder = access[1].decode()
            of = self._named(node, holder) if holder[:1].isupper() else None
            is_own = types and holder.lstrip("$") in ("this", "self", "static")
            used = self.member(Own(types[-1]) if is_own else of, node)
        else:
            used = self.on_identifier(node)
        around = [node.parent, node.parent and node.parent.parent]
        if types and any(one and _HERITAGE.fullmatch(one.type) for one in around):
            self.inherit(types[-1], [Instance(used)])
        elif _ARGUMENTS.match(self.data, node.end_byte) or (node.parent or node).type in _CALLS:
            self.mark(used, "call")


def _is_declared(node: Node) -> bool:
    """A local variable or a parameter."""
    holder = node.parent
    if holder is None or holder.type == "variable_name":
        return holder is not None
    is_named = any(holder.child_by_field_name(f) == node for f in ("name", "declarator", "left"))
    is_listed = holder.type.endswith("parameters") and node in parts(holder)
    return (is_named or is_listed) and bool(_DECLARES.fullmatch(holder.type))
