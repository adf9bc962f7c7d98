"""The tree that the parser builds."""

from __future__ import annotations

from typing import TypeAlias

from msgspec import Struct


class Text(Struct):
    value: str
    quoted: bool


class Parameter(Struct):
    """`$name`, or `${name<operator><argument>}`."""

    name: str
    quoted: bool
    operator: str = ""
    argument: Word = ""
    index: Word = ""


class Substitution(Struct):
    """`$(body)` and backticks (kind `$`), `<(body)` and `>(body)`."""

    body: Node
    quoted: bool
    kind: str = "$"


class Arithmetic(Struct):
    """Text whose value is of no interest, though it may hold substitutions."""

    inner: Word


class Array(Struct):
    items: list[Word]


Part: TypeAlias = Text | Parameter | Substitution | Arithmetic | Array
Word: TypeAlias = str | tuple[Part, ...]  # a plain string needs no expansion


class Redirect(Struct):
    """For a heredoc, the target is its body."""

    descriptor: str
    operator: str
    target: Word


class Simple(Struct):
    assignments: list[Word]
    words: list[Word]
    redirects: list[Redirect]
    source: str
    start: int


class Pipeline(Struct):
    stages: list[Node]


class Chain(Struct):
    """Commands joined by `&&` and `||`."""

    first: Node
    rest: list[tuple[str, Node]]


class Sequence(Struct):
    items: list[Node]


class Subshell(Struct):
    body: Node


class Negated(Struct):
    """`! body`."""

    body: Node


class If(Struct):
    """Each condition with the body that it guards, and the body of `else`.

    A branch of `case` or a loop body, which may not run, is an `else` with no conditions.
    """

    branches: list[tuple[Node, Node]]
    otherwise: Node | None = None


class ForEach(Struct):
    name: str
    items: list[Word]
    body: Node


class Function(Struct):
    name: str
    body: Node


class Redirected(Struct):
    """A compound command with redirections."""

    body: Node
    redirects: list[Redirect]
    source: str
    start: int


Node: TypeAlias = (
    Simple | Pipeline | Chain | Sequence | Subshell | Negated | If | ForEach | Function | Redirected
)
