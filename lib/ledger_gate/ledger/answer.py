"""Writes what was found in a few hundred tokens, ending with the cited block."""

from dataclasses import dataclass
from textwrap import dedent

from ledger_gate.core.citations import Citation, cited_block
from ledger_gate.ledger.lanes.hit import Found, Hit, Span
from ledger_gate.ledger.roots import UNPRINTABLE

_EXCERPT_CHARACTERS = 1000  # each hit may take a third of what is left
_LINE_CHARACTERS = 130
_MAX_INDENT = 60
_NO_MATCH = {
    "exact": "No match: no indexed file has that exact text.",
    "words": "No good match. Try other words, a symbol, or an exact string in double quotes.",
}


@dataclass(frozen=True)
class Answer:
    root: str
    lane: str
    hits: list[Hit]
    pending: int
    """How many files were not indexed yet, and so were not searched."""
    citations: list[Citation]
    text: str


def write_answer(root: str, lane: str, found: Found, pending: int) -> Answer:
    citations = [_citation(hit) for hit in found.hits]
    lines = [f"root: {root}", unfinished(pending), found.note]
    if not found.hits:
        lines.append("No match so far." if pending else _NO_MATCH[lane])
    room = _EXCERPT_CHARACTERS
    for place, hit in enumerate(found.hits):
        if hit.is_use and not found.hits[place - 1].is_use:
            lines.append("Used in:")
        lines.append(_heading(hit))
        excerpt = _excerpt(hit, room // 3)
        room -= sum(map(len, excerpt))
        lines += excerpt
        if hit.others:
            lines.append(f"also {'; '.join(map(_other_place, hit.others))}")
    text = "\n".join(filter(None, [*lines, cited_block(citations)]))
    return Answer(root, lane, found.hits, pending, citations, text)


def unfinished(pending: int) -> str:
    if not pending:
        return ""
    return f"Still indexing: {pending:,} files are not indexed yet. Ask again shortly for those."


def one_line(text: str, width: int = _LINE_CHARACTERS) -> str:
    """Code as inert text: it can neither drive a terminal nor open a fence."""
    line = UNPRINTABLE.sub(" ", text.strip()).replace("```", "'''")
    return line if len(line) <= width else f"{line[: width - 1]}…"


def _citation(hit: Hit) -> Citation:
    start, end, definition = hit.span
    return Citation(hit.path, start, end, definition.name if definition else "")


def _heading(hit: Hit) -> str:
    place, definition = f"{one_line(hit.path, 4096)}:{_range(hit.span)}", hit.span.definition
    if definition is None:
        return place
    return f"{place} {definition.kind} {one_line(definition.qualified_name)}"


def _other_place(span: Span) -> str:
    name = f" {one_line(span.definition.qualified_name)}" if span.definition else ""
    return _range(span) + name


def _range(span: Span) -> str:
    return f"{span.start}-{span.end}" if span.end > span.start else f"{span.start}"


def _excerpt(hit: Hit, room: int) -> list[str]:
    """The first line always, and more while there is room, less the margin that they share."""
    chosen: dict[int, str] = {}
    for number, text in hit.excerpt:
        line = one_line(text)
        room -= len(line)
        if chosen and room < 0:
            break
        if not chosen or any(map(str.isalnum, line)):
            indent = text.removesuffix(text.lstrip(" \t"))
            chosen[number] = indent[:_MAX_INDENT] + line
    numbers = sorted(chosen)
    lines = dedent("\n".join(chosen[number] for number in numbers)).split("\n")
    return [f"{number}: {line}" for number, line in zip(numbers, lines, strict=False)]
