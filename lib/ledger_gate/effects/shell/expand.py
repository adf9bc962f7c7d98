"""Turns words into the arguments that a program receives. Wildcards are left as they are."""

import fnmatch
import itertools
import re
from collections.abc import Callable, Iterator

from msgspec import Struct

from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.limits import Budget
from ledger_gate.effects.shell.state import State
from ledger_gate.effects.shell.syntax import (
    Arithmetic,
    Array,
    Parameter,
    Part,
    Substitution,
    Text,
    Word,
)

_TILDE = re.compile(r"(^|^\w+=)~([\w.+-]*)(?=/|$)")
_RANGE = re.compile(r"(-?\d{1,9})\.\.(-?\d{1,9})(?:\.\.-?\d+)?|([A-Za-z])\.\.([A-Za-z])")
_BRACE_TOKEN = re.compile(r"([{},])")
_SLICE = re.compile(r" *(-?\d{1,9})(?::(\d{1,9}))?")
_OPEN, _COMMA, _CLOSE = (Text(token, quoted=False) for token in "{,}")
_MAX_PATTERN_SUBJECT = 512


class Expander(Struct):
    state: State
    budget: Budget
    substitute: Callable[[Substitution], str]

    def fields(self, word: Word) -> list[str]:
        """The word as arguments: none, one or several."""
        if isinstance(word, str):
            return [word]
        if not any(isinstance(p, Text) and not p.quoted and "{" in p.value for p in word):
            return self._split(word)
        return [
            field for parts in self._braces(_brace_tokens(word)) for field in self._split(parts)
        ]

    def text(self, word: Word) -> str:
        """The word as one value, as in an assignment or a heredoc."""
        if isinstance(word, str):
            return word
        return "".join(value for value, _ in self._values(word))

    def _split(self, parts: tuple[Part, ...]) -> list[str]:
        pieces = []
        for value, splits in self._values(parts):
            if splits:
                separators = re.escape(self.state.get("IFS")) + marks.FIELD
                value = re.sub(f"[{separators}]+", marks.FIELD, value)
            pieces.append(value)
        fields = "".join(pieces).split(marks.FIELD)
        self.budget.spend(len(fields))
        if fields == [""] and any(_is_quoted_scalar(part) for part in parts):
            return fields
        return [field for field in fields if field]

    def _values(self, parts: tuple[Part, ...]) -> Iterator[tuple[str, bool]]:
        """Each part's text, and whether the shell splits it into fields."""
        for place, part in enumerate(parts):
            if isinstance(part, Text):
                is_tilde = place == 0 and not part.quoted and "~" in part.value
                yield (_TILDE.sub(self._home, part.value) if is_tilde else part.value), False
            elif isinstance(part, Array):
                yield marks.FIELD.join(f for item in part.items for f in self.fields(item)), False
            elif isinstance(part, Arithmetic):
                self.text(part.inner)
                yield "1", False
            else:
                value = (
                    self._parameter(part) if isinstance(part, Parameter) else self.substitute(part)
                )
                self.budget.spend(characters=len(value))
                yield value, not part.quoted

    def _home(self, tilde: re.Match[str]) -> str:
        named = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(tilde[2])
        return tilde[1] + (self.state.get(named) if named else f"/home/{tilde[2]}")

    def _parameter(self, parameter: Parameter) -> str:
        name = "@" if parameter.name == "*" else parameter.name
        argument = self.text(parameter.argument)
        index = self.text(parameter.index)
        if name.startswith("#"):
            return "1"
        if name.startswith("!") and len(name) > 1:
            name = self.state.get(name[1:])
        value = self.state.get(name)
        if name != "@" and index not in ("@", "*") and (index or marks.FIELD in value):
            value = _element(value, index)
        operator = parameter.operator
        if operator.lstrip(":") not in ("-", "=", "+", "?"):
            self.budget.spend(min(len(value), _MAX_PATTERN_SUBJECT) // 16 if operator else 0)
            return _edited(value, operator, argument) if operator else value
        # An inherited variable may be unset, and then the default is what runs.
        is_unset = value in ("", marks.INHERITED)
        if operator[-1] == "+":
            return argument if value else ""
        if not is_unset or operator[-1] == "?":
            return value
        if operator[-1] == "=":
            self.state.set(name, argument)
        return argument

    def _braces(self, parts: tuple[Part, ...]) -> list[tuple[Part, ...]]:
        self.budget.spend(len(parts))
        for borders in sorted(_brace_groups(parts)):
            choices = [parts[a + 1 : b] for a, b in itertools.pairwise(borders)]
            if choices := choices if len(choices) > 1 else _range(choices[0]):
                before, after = parts[: borders[0]], parts[borders[-1] + 1 :]
                with self.budget:
                    return [word for c in choices for word in self._braces(before + c + after)]
        return [parts]


def _brace_groups(parts: tuple[Part, ...]) -> Iterator[list[int]]:
    """The places of each pair of braces and of the commas that belong to it."""
    openings: list[list[int]] = []
    for place, part in enumerate(parts):
        if part is _OPEN:
            openings.append([place])
        elif part is _COMMA and openings:
            openings[-1].append(place)
        elif part is _CLOSE and openings:
            yield [*openings.pop(), place]


def _is_quoted_scalar(part: Part) -> bool:
    if isinstance(part, Parameter):
        return part.quoted and "@" not in (part.name, part.index)
    return isinstance(part, Text | Substitution) and part.quoted


def _brace_tokens(parts: tuple[Part, ...]) -> tuple[Part, ...]:
    special = {token.value: token for token in (_OPEN, _COMMA, _CLOSE)}
    tokens: list[Part] = []
    for part in parts:
        if isinstance(part, Text) and not part.quoted:
            pieces = filter(None, _BRACE_TOKEN.split(part.value))
            tokens += [special.get(piece) or Text(piece, quoted=False) for piece in pieces]
        else:
            tokens.append(part)
    return tuple(tokens)


def _range(inner: tuple[Part, ...]) -> list[tuple[Part, ...]]:
    """The members of `{a..e}`. Numbers all act alike, so the two ends stand for the rest."""
    found = len(inner) == 1 and isinstance(inner[0], Text) and _RANGE.fullmatch(inner[0].value)
    if not found:
        return []
    if found[1]:
        members = list(dict.fromkeys((found[1], found[2])))
    else:
        low, high = sorted((ord(found[3]), ord(found[4])))
        members = [chr(code) for code in range(low, high + 1)]
    return [(Text(member, quoted=True),) for member in members]


def _element(value: str, index: str) -> str:
    elements = value.split(marks.FIELD)
    number = _SLICE.fullmatch(index or "0")
    if number and -len(elements) <= int(number[1]) < len(elements):
        return elements[int(number[1])]
    return value


def _edited(value: str, operator: str, argument: str) -> str:
    """`${value<operator><argument>}` for the operators that cut or replace text."""
    if operator == ":":
        bounds = _SLICE.fullmatch(argument)
        if not bounds or not marks.is_known(value):
            return marks.derived(value.replace(marks.TOKEN, ""))
        return value[int(bounds[1]) :][: int(bounds[2]) if bounds[2] else None]
    if operator[0] in "^,":
        return value.upper() if operator[0] == "^" else value.lower()
    if operator[0] == "/":
        old, _, new = argument.partition("/")
        if not old or "*" in old or len(value) * len(new) > _MAX_PATTERN_SUBJECT**2:
            return marks.derived(value)
        return value.replace(old, new, -1 if operator == "//" else 1)
    if operator == "@" or len(value) + len(argument) > _MAX_PATTERN_SUBJECT:
        return value
    return _trimmed(value, operator, argument)


def _trimmed(value: str, operator: str, pattern: str) -> str:
    from_start = operator[0] == "#"
    cuts = range(len(value) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        if fnmatch.fnmatchcase(value[:cut] if from_start else value[cut:], pattern):
            return value[cut:] if from_start else value[:cut]
    return value
