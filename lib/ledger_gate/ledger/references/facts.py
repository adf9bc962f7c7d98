"""What one file says, whatever its language: scopes, symbols, and uses of names.

Facts depend on no other file, so they can be kept for as long as the file is unchanged. Where a
name or a type comes from is an expression, which `resolver` evaluates.
"""

from typing import TypeAlias

import msgspec

ANY_COUNT = -1
NOT_CALLED = -2
# The positions of an `Item` that are not those of a tuple.
SUBSCRIPT, EACH, KEY = -1, -2, -3

WHOLE_EXPORT = "export="
"""The name under which a file exports what it assigns to `module.exports`."""

TYPES = frozenset({"class", "interface", "enum", "type", "type parameter"})
CALLABLES = frozenset({"function", "method", "macro"})


class _Node(msgspec.Struct, array_like=True, gc=False):
    pass


class Name(_Node, tag=0):
    name: str
    scope: int
    offset: int
    argument_count: int = NOT_CALLED


class Member(_Node, tag=1):
    of: "Expression"
    name: str
    argument_count: int = NOT_CALLED


class Call(_Node, tag=2):
    of: "Expression"
    arguments: "tuple[Expression, ...]" = ()
    type_arguments: "tuple[Expression, ...]" = ()


class Instance(_Node, tag=3):
    """A value of the type that `of` names."""

    of: "Expression"
    arguments: "tuple[Expression, ...]" = ()


class Builtin(_Node, tag=4):
    name: str
    arguments: "tuple[Expression, ...]" = ()


class Item(_Node, tag=5):
    of: "Expression"
    position: int


class Either(_Node, tag=6):
    options: "tuple[Expression, ...]"


class Import(_Node, tag=7):
    module: str


class Own(_Node, tag=8):
    """A symbol of the same file."""

    symbol: int


class Receiver(_Node, tag=9):
    """`self` or `this` in a type, or with `is_super` what the type inherits."""

    of: "Expression"
    is_super: bool = False


class Expected(_Node, tag=10):
    """What the function `of` takes at a position. It gives a callback's parameters their types."""

    of: "Expression"
    position: int


Expression: TypeAlias = (
    Name | Member | Call | Instance | Builtin | Item | Either | Import | Own | Receiver | Expected
) | None
"""None stands for syntax that is not understood."""

UNTYPED = Builtin("any")
LITERAL = Builtin("literal")


class Symbol(_Node):
    name: str
    kind: str
    scope: int
    line: int
    start: int
    end: int
    offset: int
    """Where the binding takes effect."""
    block_end: int
    """Up to here it hides earlier bindings of its name."""
    value: Expression = None
    """For a function, its result."""
    body: int | None = None
    bases: list[Expression] = []
    type_parameters: list[str] = []
    parameters: list[int] = []
    """Those that a caller passes, so without the receiver."""
    is_optional: bool = False
    is_variadic: bool = False
    is_keyword_only: bool = False
    is_declared: bool = False
    """Its type is written out, and so holds for later assignments too."""
    is_test: bool = False
    is_decorated: bool = False


class Scope(_Node):
    parent: int | None
    owner: int | None
    names: dict[str, list[int]] = {}
    wildcards: list[Expression] = []


class Use(_Node):
    line: int
    kind: str
    expression: Expression
    scope: int
    alias: str = ""
    """The name that an import gives to it."""
    keywords: tuple[str, ...] = ()
    arguments: tuple[Expression, ...] = ()
    """Only where their types choose among overloads."""


class Facts(_Node):
    symbols: list[Symbol]
    scopes: list[Scope]
    packed_uses: dict[str, msgspec.Raw]
    exports: int
    """The scope that other files see."""
    package: str
    extensions: list[int]
    """The symbols that add members to a type, such as Rust's `impl`."""
    has_errors: bool

    def uses(self, name: str) -> list[Use]:
        return _USES.decode(self.packed_uses[name]) if name in self.packed_uses else []


_USES = msgspec.msgpack.Decoder(list[Use])
decode = msgspec.msgpack.Decoder(Facts).decode
