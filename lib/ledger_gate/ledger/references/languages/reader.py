"""What the readers of all languages share: one walk that opens scopes, binds names, notes uses."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import ClassVar

import msgspec
from tree_sitter import Node

from ledger_gate.ledger.references.facts import (
    ANY_COUNT,
    LITERAL,
    Builtin,
    Call,
    Either,
    Expected,
    Expression,
    Facts,
    Instance,
    Member,
    Name,
    Own,
    Receiver,
    Scope,
    Symbol,
    Use,
)

_MAX_OPTIONS = 6
_MAX_EXPRESSION_BYTES = 600  # each link of a chain of calls repeats the links before it


class Reader:
    """`visit` calls the method `on_<node type>`, which returns what the node evaluates to."""

    literals: ClassVar[str] = ""
    """Node types, with spaces between them, that hold no names."""
    blocks: ClassVar[str] = ""
    """Those that only open a scope."""
    transparent: ClassVar[str] = ""
    """Those that are worth as much as their first child."""
    spreads: ClassVar[str] = ""
    """Those that pass any number of arguments."""
    has_overloads: ClassVar[bool] = False

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.data = path, data
        self.symbols: list[Symbol] = []
        self.scopes = [Scope(None, None)]
        self.scope = self.exports = 0
        self.package = ""
        self.extensions: list[int] = []
        self.block_end = len(data)
        self.this: Expression = None  # the type whose code is being read
        self.results: list[Expression] = []
        self.expected: dict[int, Expression] = {}  # by node id, the type that its place calls for
        self._uses: defaultdict[str, list[Use]] = defaultdict(list)
        self._use_of: dict[int, Use] = {}
        self._handlers: dict[str, Callable[[Node], Expression]] = {
            **dict.fromkeys(self.literals.split(), lambda _node: LITERAL),
            **dict.fromkeys(self.blocks.split(), self.block),
            **dict.fromkeys(self.transparent.split(), self.first),
            **{name[3:]: getattr(self, name) for name in dir(self) if name.startswith("on_")},
        }

    def read(self, root: Node) -> Facts:
        self.visit(root)
        pack = msgspec.msgpack.encode
        uses = {name: msgspec.Raw(pack(found)) for name, found in self._uses.items()}
        return Facts(
            self.symbols,
            self.scopes,
            uses,
            self.exports,
            self.package,
            self.extensions,
            root.has_error,
        )

    def visit(self, node: Node | None) -> Expression:
        if node is None:
            return None
        if handler := self._handlers.get(node.type):
            return handler(node)
        self.children(node)
        return None

    def children(self, node: Node | None) -> tuple[Expression, ...]:
        return tuple([self.visit(child) for child in parts(node)])

    def field(self, node: Node, name: str) -> Expression:
        return self.visit(node.child_by_field_name(name))

    def first(self, node: Node) -> Expression:
        return next(iter(self.children(node)), None)

    def block(self, node: Node) -> Expression:
        with self.inside():
            self.children(node)
        return None

    def expecting(self, node: Node | None, expected: Expression) -> Expression:
        if node is not None and expected is not None:
            self.expected[node.id] = expected
        return self.visit(node)

    def text(self, node: Node | None) -> str:
        return self.data[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def new_scope(self, parent: int | None, owner: int | None) -> int:
        self.scopes.append(Scope(parent, owner))
        return len(self.scopes) - 1

    def body_of(self, symbol: int) -> int:
        item = self.symbols[symbol]
        if item.body is None:
            item.body = self.new_scope(item.scope, symbol)
        return item.body

    @contextmanager
    def inside(self, symbol: int | None = None, this: Expression = None) -> Iterator[None]:
        """Reads on in the body of a symbol, or else in a new block."""
        before = self.scope, self.this, self.results
        if symbol is None:
            self.scope = self.new_scope(self.scope, None)
        else:
            body = self.body_of(symbol)
            self.scopes[body].parent = self.scope
            self.scope, self.this, self.results = body, this or self.this, []
        yield
        self.scope, self.this, self.results = before

    @property
    def owner_kind(self) -> str:
        owner = self.scopes[self.scope].owner
        return "" if owner is None else self.symbols[owner].kind

    def define(
        self,
        name: Node | None,
        kind: str,
        node: Node | None = None,
        value: Expression = None,
        *,
        scope: int | None = None,
        spelled: str | None = None,
    ) -> int:
        """Binds a name that `node` defines. A symbol without a name is bound nowhere."""
        node = node or name
        assert node is not None
        text = self.text(name) if spelled is None else spelled
        scope = self.scope if scope is None else scope
        offset = node.start_byte if kind in ("function", "class") else node.end_byte
        lines = line_of(name or node), line_of(node), node.end_point[0] + 1
        self.symbols.append(Symbol(text, kind, scope, *lines, offset, self.block_end, value))
        if text:
            self.scopes[scope].names.setdefault(text, []).append(len(self.symbols) - 1)
        return len(self.symbols) - 1

    def parameter(self, function: int, name: Node | None, node: Node, value: Expression) -> Symbol:
        symbol = self.define(name, "parameter", node, value)
        self.symbols[function].parameters.append(symbol)
        return self.symbols[symbol]

    def type_parameter(self, name: Node | None, bound: Expression) -> None:
        owner = self.scopes[self.scope].owner
        if name is not None and owner is not None:
            self.symbols[self.define(name, "type parameter", value=bound)].offset = 0
            self.symbols[owner].type_parameters.append(self.text(name))

    def imported(self, node: Node, name: str, alias: str, value: Expression) -> None:
        """Binds `alias` to what another module calls `name`."""
        self.symbols[self.define(node, "import", value=value, spelled=alias)].offset = 0
        self.use(node, name, value, "import").alias = alias

    def use(self, node: Node, name: str, expression: Expression, kind: str = "reference") -> Use:
        use = self._use_of[id(expression)] = Use(line_of(node), kind, expression, self.scope)
        self._uses[name].append(use)
        return use

    def on_identifier(self, node: Node) -> Expression:
        name = Name(self.text(node), self.scope, node.start_byte)
        return self.use(node, name.name, name).expression

    def on_type_identifier(self, node: Node) -> Expression:
        return Instance(self.mark(self.on_identifier(node), "type"))

    def on_this(self, _node: Node) -> Expression:
        return self.this and Receiver(self.this)

    def on_super(self, _node: Node) -> Expression:
        return self.this and Receiver(self.this, is_super=True)

    def on_return_statement(self, node: Node) -> Expression:
        self.results += self.children(node)
        return None

    def member(self, of: Expression, name: Node | None) -> Expression:
        if name is None:
            return None
        member = Member(bounded(of), self.text(name))
        return self.use(name, member.name, member).expression

    def mark(self, expression: Expression, kind: str) -> Expression:
        """Says what kind of use an expression that was just read is."""
        named = expression.of if isinstance(expression, Instance) else expression
        if use := self._use_of.get(id(named)):
            use.kind = kind
        return expression

    def inherit(self, symbol: int, bases: Iterable[Expression]) -> None:
        self.symbols[symbol].bases += [self.mark(base, "base") for base in bases]

    def call(self, callee: Expression, nodes: list[Node], keywords: tuple[str, ...] = ()) -> Call:
        """Reads the positional arguments of a call."""
        known = bounded(callee)
        arguments = [
            self.expecting(node, Expected(known, place)) for place, node in enumerate(nodes)
        ]
        if isinstance(callee, Name | Member):
            is_spread = any(node.type in self.spreads.split() for node in nodes)
            callee.argument_count = ANY_COUNT if is_spread else len(nodes) + len(keywords)
        if use := self._use_of.get(id(callee.of if isinstance(callee, Instance) else callee)):
            use.kind, use.keywords = "call", keywords
            use.arguments = tuple(map(bounded, arguments)) if self.has_overloads else ()
        return Call(callee, tuple(map(bounded, arguments[:3])))

    def signature(self, node: Node, parameters: Iterable[Expression], result: Expression) -> Own:
        """The type of a function."""
        symbol = self.define(None, "function", node, result)
        for value in parameters:
            self.parameter(symbol, None, node, value)
        return Own(symbol)


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments. A piece that the parser skipped is extra too."""
    return [one for one in node.named_children if not one.is_extra or one.is_error] if node else []


def child_of_type(node: Node, *types: str) -> Node | None:
    return next((child for child in node.children if child.type in types), None)


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def either(options: Iterable[Expression]) -> Expression:
    kept = [option for option in options if option is not LITERAL][:_MAX_OPTIONS]
    return Either(tuple(kept)) if len(kept) > 1 else kept[0] if kept else LITERAL


def list_of(element: Expression) -> Expression:
    return Builtin("list", (element,))


def with_arguments(generic: Expression, arguments: tuple[Expression, ...]) -> Expression:
    return Instance(generic.of if isinstance(generic, Instance) else generic, arguments)


def bounded(expression: Expression) -> Expression:
    is_small = isinstance(expression, Name)
    is_small = is_small or len(msgspec.msgpack.encode(expression)) < _MAX_EXPRESSION_BYTES
    return expression if is_small else None
