"""What every lane returns."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ledger_gate.ledger.syntax.definition import Definition, Outline

IMPORT = re.compile(r"\s*(?:pub |export )?(?:import|from|use|using|require|#include)\b|\s*\w+,\s*$")
MAX_CITED_LINES = 140
SURE_FILES = 3
"""An answer's confidence is the chance that one of so many first files is the right one."""
_CONTEXT_LINES = 10


class UseLine(NamedTuple):
    number: int
    text: str
    is_certain: bool = True


class Span(NamedTuple):
    start: int
    end: int
    definition: Definition | None


@dataclass(frozen=True)
class Hit:
    path: str
    span: Span
    excerpt: list[tuple[int, str]]
    """Numbered lines, the most telling first."""
    others: list[Span] = field(default_factory=list)
    """More places in the same file."""
    is_use: bool = False
    is_certain: bool = True
    is_whole: bool = False
    """The excerpt has every line of the span, to be shown as far as there is room."""


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    note: str = ""
    confidence: float = 1
    """Below one where the hits were ranked, and not looked up."""
    missed: str = ""
    """A name or a string for which the index may not have the last word."""


def span_of(definition: Definition) -> Span:
    return Span(definition.start, definition.end, definition)


def span_around(outline: Outline, line: int) -> Span:
    """The definition that holds a line or, if that is too long to read, the lines nearby."""
    definition = outline.enclosing(line)
    if definition is None:
        return Span(line, line, None)
    if is_short(definition):
        return span_of(definition)
    start = max(definition.start, line - _CONTEXT_LINES)
    return Span(start, min(definition.end, line + _CONTEXT_LINES), definition)


def trimmed(span: Span, lines: list[str]) -> Span:
    """Without the blank lines at its ends."""
    filled = [number for number in range(span.start, span.end + 1) if lines[number - 1].strip()]
    return span._replace(start=filled[0], end=filled[-1]) if filled else span


def lines_around(lines: list[str], span: Span, focus: int) -> list[tuple[int, str]]:
    """Every line of a span: the one with its name first, then the nearest to the focus."""
    named = span.definition.line if span.definition else 0
    numbers = range(span.start, span.end + 1)
    order = sorted(numbers, key=lambda number: (number != named, abs(number - focus)))
    return [(number, lines[number - 1]) for number in order]


def is_short(definition: Definition) -> bool:
    return definition.end - definition.start < MAX_CITED_LINES
