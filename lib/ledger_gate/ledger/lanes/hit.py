"""What every lane returns."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ledger_gate.ledger.syntax.definition import Definition, Outline

IMPORT = re.compile(r"\s*(?:pub |export )?(?:import|from|use|using|require|#include)\b|\s*\w+,\s*$")
_MAX_CITED_LINES = 120
_CONTEXT_LINES = 10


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


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    note: str = ""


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


def is_short(definition: Definition) -> bool:
    return definition.end - definition.start < _MAX_CITED_LINES
