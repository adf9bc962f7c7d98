"""Writes what was found in about a thousand tokens, ending with the cited block."""

from dataclasses import dataclass

from ledger_gate.citations import Citation, cited_block
from ledger_gate.ledger.lanes.hit import Found, Hit, Span
from ledger_gate.ledger.roots import UNPRINTABLE

_EXCERPT_CHARACTERS = 1700
_LINE_CHARACTERS = 130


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
        lines.append(f"{one_line(hit.path, 4096)}:{_place(hit.span)}")
        excerpt = _excerpt(hit, room // 3)
        room -= sum(map(len, excerpt))
        lines += excerpt
        if hit.others:
            lines.append(f"  also {'; '.join(map(_place, hit.others))}")
    text = "\n".join(filter(None, [*lines, cited_block(citations)]))
    return Answer(root, lane, found.hits, pending, citations, text)


_NO_MATCH = {
    "exact": "No match: no indexed file has that exact text.",
    "words": "No good match. Try other words, a symbol, or an exact string in double quotes.",
}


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


def _place(span: Span) -> str:
    lines = f"{span.start}-{span.end}" if span.end > span.start else f"{span.start}"
    if span.definition is None:
        return lines
    return f"{lines} {span.definition.kind} {one_line(span.definition.qualified_name)}"


def _excerpt(hit: Hit, room: int) -> list[str]:
    """The first line always, and more while there is room."""
    chosen: dict[int, str] = {}
    for number, text in hit.excerpt:
        line = one_line(text)
        room -= len(line) + 8
        if chosen and room < 0:
            break
        if not chosen or any(map(str.isalnum, line)):
            chosen[number] = f"  {number}: {line}"
    return [chosen[number] for number in sorted(chosen)]
