"""Cuts a file into the places that an answer can cite: whole functions, and what lies between."""

from math import ceil

from ledger_gate.ledger.lanes.hit import MAX_CITED_LINES, Span
from ledger_gate.ledger.syntax.definition import CALLABLE_KINDS, TYPE_KINDS, Definition, Outline

_SMALL_TYPE_LINES = 60
_MAX_PREAMBLE_LINES = 30
_MIN_GAP_LINES = 4


def places_of(outline: Outline) -> list[Span]:
    """They cover every line once, in order. A function takes the comments above it."""
    places: list[Span] = []
    around: list[Definition] = []
    passages = set(outline.passage_starts)
    line = 1

    def cover(end: int, definition: Definition | None) -> None:
        nonlocal line
        pieces = ceil((end + 1 - line) / MAX_CITED_LINES)
        for left in range(pieces, 0, -1):
            size = ceil((end + 1 - line) / left)
            places.append(Span(line, line + size - 1, definition))
            line += size

    def cover_gap(end: int) -> None:
        nonlocal line
        for item in reversed(around):  # the rest of a long function keeps its name
            if item.kind in CALLABLE_KINDS and line + _MIN_GAP_LINES <= item.end < end:
                cover(item.end, item)
        if places and end + 1 - line < _MIN_GAP_LINES:
            places[-1], line = places[-1]._replace(end=max(end, places[-1].end)), max(line, end + 1)
        else:
            owners = (item for item in reversed(around) if item.start <= end <= item.end + 1)
            cover(end, next(owners, None))

    for item in outline.definitions:
        if item.start < line or item.is_minor:
            continue
        start = item.start
        if start not in passages:
            above = range(start - 1, max(line, start - _MAX_PREAMBLE_LINES) - 1, -1)
            start = next((first for first in above if first in passages), start)
        is_whole = _is_one_place(item)
        if is_whole or item.kind in CALLABLE_KINDS or item.kind in TYPE_KINDS:
            cover_gap(start - 1)
        if is_whole:
            cover(min(item.end, outline.line_count), item)
        else:
            around.append(item)
    cover_gap(outline.line_count)
    return places


def _is_one_place(item: Definition) -> bool:
    length = item.end - item.start
    if item.kind in CALLABLE_KINDS:
        return length < 2 * MAX_CITED_LINES
    return length < _SMALL_TYPE_LINES and item.kind != "declaration"
