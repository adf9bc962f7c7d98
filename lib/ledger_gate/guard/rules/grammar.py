"""Reads a rule's `when` into a tree. Text that is no expression is a bare substring."""

from __future__ import annotations

import re
from typing import TypeAlias

from msgspec import Struct

MAX_NESTING = 32

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"\s*({_QUOTED}|[\w.-]+|~=|==|!=|=~|&&|\|\||\S)", re.DOTALL)
_OPENING = r"(?i)[\s(!]*(?:not\b[\s(]*)*"
_COMPARISON = re.compile(_OPENING + r"""[\w.-]+(?:\s*(?:~=|==|!=|=~)|\s+(?:matches|glob)\s*['"])""")
_CALL = re.compile(_OPENING + r"""([a-z_]+)\s*\((\s*['"])?""")
# `cmd = 'x'` would otherwise be a substring that never occurs.
_MISTYPED = re.compile(
    _OPENING + r"""(?:cmd|command|path|file_path)\s*(?:[=~!<>]+\s*['"‘“]|\s[a-z]+\s+['"‘“])"""  # noqa: RUF001
)
_OPERATORS = ("~=", "==", "!=", "=~", "matches", "glob")


class BadCondition(ValueError):
    pass


class Substring(Struct, frozen=True):
    text: str


class Comparison(Struct, frozen=True):
    field: str
    operator: str
    value: str


class Predicate(Struct, frozen=True):
    name: str
    arguments: tuple[str, ...]


class Not(Struct, frozen=True):
    inner: Tree


class And(Struct, frozen=True):
    parts: tuple[Tree, ...]


class Or(Struct, frozen=True):
    parts: tuple[Tree, ...]


Tree: TypeAlias = Substring | Comparison | Predicate | Not | And | Or


def parse(text: str, predicates: frozenset[str]) -> Tree:
    text = text.strip()
    if not text:
        return And(())
    call = _CALL.match(text)
    is_call = call is not None and _is_predicate(call, predicates)
    if is_call or _COMPARISON.match(text) or _MISTYPED.match(text):
        return _Parser(text).whole()
    return Substring(_unquoted(text) if re.fullmatch(_QUOTED, text) else text)


def _is_predicate(call: re.Match[str], predicates: frozenset[str]) -> bool:
    """Also if it is misspelt: as a substring, `run('x')` would protect nothing and say nothing."""
    if call[1].lower() in predicates:
        return True
    from difflib import get_close_matches

    return bool(call[2] and get_close_matches(call[1].lower(), predicates, 1, 0.8))


def quoted(value: str) -> str:
    """`value` as a string of this language."""
    escaped = re.sub(r"\\(?=[\\']|\Z)|'", r"\\\g<0>", value)
    return f"'{escaped}'"


def _unquoted(token: str) -> str:
    """A backslash is special only before the quote or another one, so regexes keep theirs."""
    return re.sub(rf"\\([\\{token[0]}])", r"\1", token[1:-1])


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = [(found[1], found.start(1)) for found in _TOKEN.finditer(text)]
        self._tokens.append(("", len(text)))
        self._tokens.reverse()

    def whole(self) -> Tree:
        tree = self._or(0)
        if self._tokens[-1][0]:
            raise self._expected("`and`, `or` or the end")
        return tree

    def _expected(self, wanted: str) -> BadCondition:
        token, start = self._tokens[-1]
        found = f"`{token}`" if token else "the end"
        if token in ("'", '"'):
            found = "a quote that is never closed"
        return BadCondition(f"column {start + 1}: expected {wanted}, found {found}")

    def _take(self, *words: str) -> str:
        return self._tokens.pop()[0].lower() if self._tokens[-1][0].lower() in words else ""

    def _or(self, depth: int) -> Tree:
        parts = [self._and(depth)]
        while self._take("or", "||"):
            parts.append(self._and(depth))
        return parts[0] if len(parts) == 1 else Or(tuple(parts))

    def _and(self, depth: int) -> Tree:
        parts = [self._term(depth)]
        while self._take("and", "&&"):
            parts.append(self._term(depth))
        return parts[0] if len(parts) == 1 else And(tuple(parts))

    def _term(self, depth: int) -> Tree:
        if depth > MAX_NESTING:
            raise BadCondition(f"nested more than {MAX_NESTING} deep")
        if self._take("not", "!"):
            return Not(self._term(depth + 1))
        if self._take("("):
            inner = self._or(depth + 1)
            if not self._take(")"):
                raise self._expected("`)`")
            return inner
        if self._at_string():
            return Substring(self._string())
        if not re.match(r"\w", self._tokens[-1][0]):
            raise self._expected("a field or a predicate")
        name = self._tokens.pop()[0]
        if self._take("("):
            return Predicate(name.lower(), self._arguments())
        if operator := self._take(*_OPERATORS):
            return Comparison(name, "matches" if operator == "=~" else operator, self._string())
        raise self._expected("~=, ==, !=, `matches` or `glob`")

    def _arguments(self) -> tuple[str, ...]:
        arguments: list[str] = []
        while not self._take(")"):
            if arguments and not self._take(","):
                raise self._expected("`,` or `)`")
            arguments.append(self._string())
        return tuple(arguments)

    def _at_string(self) -> bool:
        token = self._tokens[-1][0]
        return len(token) > 1 and token[0] in "'\""

    def _string(self) -> str:
        if not self._at_string():
            raise self._expected("text in straight quotes")
        return _unquoted(self._tokens.pop()[0])
