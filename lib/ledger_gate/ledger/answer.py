"""Writes what was found so that it replaces a Read, and ends with the cited block."""

from dataclasses import dataclass
from textwrap import dedent
from typing import NamedTuple

from ledger_gate.base.wording import shortened
from ledger_gate.core.citations import Citation, cited_block
from ledger_gate.ledger.lanes.hit import Found, Hit, Span, span_of
from ledger_gate.ledger.roots import UNPRINTABLE

CONFIDENT = 0.7


class Room(NamedTuple):
    """Bytes for the code in an answer."""

    whole: int
    excerpts: int


USUAL_ROOM = Room(2600, 700)
# Who names one definition wants all of it.
_ROOM_BY_LANE = {"symbol": Room(7000, 700), "line": Room(7000, 700)}
_FIRST_SHARE = 0.8  # of the room, when more definitions are to be shown
_MIN_ROOM = 300
_LINE_CHARACTERS = 130
_WHOLE_LINE_CHARACTERS = 240
_MAX_INDENT = 60
_CITED_SHARE = 0.15
_NO_MATCH = {
    "exact": "No match: no indexed file has that exact text.",
    "file": "No indexed file has that name.",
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
    """One for each hit. The cited block in the text may have only the first ones."""
    text: str
    confidence: float
    """The chance that one of the first three files is the right one."""


def write_answer(
    root: str,
    lane: str,
    found: Found,
    pending: int,
    *,
    cites_all: bool = True,
    room: Room | None = None,
) -> Answer:
    citations = [_citation(hit) for hit in found.hits]
    confidence = round(found.confidence, 2) if found.hits else 0
    lines = [f"root: {root}", unfinished(pending), found.note]
    if not found.hits:
        lines.append("No match so far." if pending else _NO_MATCH.get(lane, _NO_MATCH["words"]))
    elif confidence < 1:
        lines.append(f"Confidence: {confidence:.0%}")
    lines += _hit_lines(found.hits, room or _ROOM_BY_LANE.get(lane, USUAL_ROOM))
    text = "\n".join(filter(None, lines))
    block = cited_block(citations if cites_all else _leading(citations, len(text)))
    return Answer(root, lane, found.hits, pending, citations, f"{text}\n{block}", confidence)


def write_within(root: str, lane: str, found: Found, size: int) -> Answer | None:
    """With as much code as fits in so many bytes. None if the places alone do not."""
    for room in range(size, -1, -100):
        answer = write_answer(root, lane, found, 0, room=Room(room, 0))
        if len(answer.text.encode()) <= size:
            return answer
    return None


def unfinished(pending: int) -> str:
    if not pending:
        return ""
    return f"Still indexing: {pending:,} files are not indexed yet. Ask again shortly for those."


def one_line(text: str, width: int = _LINE_CHARACTERS) -> str:
    """Code as inert text: it can neither drive a terminal nor open a fence."""
    line = UNPRINTABLE.sub(" ", text.strip()).replace("```", "'''")
    return shortened(line, width)


def _leading(citations: list[Citation], text_length: int) -> list[Citation]:
    """The first one, and more while the block stays a small part of the answer."""
    count, most = 1, text_length * _CITED_SHARE / (1 - _CITED_SHARE)
    while count < len(citations) and len(cited_block(citations[: count + 1])) <= most:
        count += 1
    return citations[:count]


def _hit_lines(hits: list[Hit], room: Room) -> list[str]:
    lines: list[str] = []
    for_whole, for_excerpts = room
    for place, hit in enumerate(hits):
        if (title := _title(hit)) and title != _title(hits[place - 1]):
            lines.append(title)
        lines.append(_heading(hit))
        if not hit.is_whole:
            lines += (shown := _excerpt(hit, for_excerpts // 3))
            for_excerpts -= _size(shown)
        elif for_whole >= _MIN_ROOM:
            shown = _whole(hit, for_whole)
            if len(shown) < len(hit.excerpt) and any(later.is_whole for later in hits[place + 1 :]):
                shown = _whole(hit, int(for_whole * _FIRST_SHARE))
            lines += shown
            for_whole -= _size(shown)
        if hit.others:
            lines.append(f"also {'; '.join(map(_other_place, hit.others))}")
    return lines


def _title(hit: Hit) -> str:
    if not hit.is_use:
        return ""
    return "Used in:" if hit.is_certain else "Possibly used in:"


def _size(lines: list[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)


def _citation(hit: Hit) -> Citation:
    start, end, definition = hit.span
    return Citation(hit.path, start, end, definition.name if definition else "")


def _heading(hit: Hit) -> str:
    place, definition = f"{one_line(hit.path, 4096)}:{_range(hit.span)}", hit.span.definition
    if definition is None:
        return place
    heading = f"{place} {definition.kind} {one_line(definition.qualified_name)}"
    is_part = definition.line < hit.span.start or hit.span.end < definition.end
    return f"{heading} (part of {_range(span_of(definition))})" if is_part else heading


def _other_place(span: Span) -> str:
    name = f" {one_line(span.definition.qualified_name)}" if span.definition else ""
    return _range(span) + name


def _range(span: Span) -> str:
    return f"{span.start}-{span.end}" if span.end > span.start else f"{span.start}"


def _indented(text: str, width: int) -> str:
    indent = text.removesuffix(text.lstrip(" \t"))
    return indent[:_MAX_INDENT] + one_line(text, width)


def _whole(hit: Hit, room: int) -> list[str]:
    """The lines as the file has them, so that an edit can quote them. A gap is marked."""
    chosen: dict[int, str] = {}
    for number, text in hit.excerpt:
        line = f"{number}: {_indented(text, _WHOLE_LINE_CHARACTERS)}".rstrip()
        room -= _size([line])
        if chosen and room < 0:
            break
        chosen[number] = line
    lines, expected = [], hit.span.start
    for number in sorted(chosen):
        lines += ["…", chosen[number]] if number > expected else [chosen[number]]
        expected = number + 1
    return lines if expected > hit.span.end else [*lines, "…"]


def _excerpt(hit: Hit, room: int) -> list[str]:
    """The first line always, and more while there is room, less the margin that they share."""
    chosen: dict[int, str] = {}
    for number, text in hit.excerpt:
        line = one_line(text)
        room -= len(line)
        if chosen and room < 0:
            break
        if not chosen or any(map(str.isalnum, line)):
            chosen[number] = _indented(text, _LINE_CHARACTERS)
    numbers = sorted(chosen)
    lines = dedent("\n".join(chosen[number] for number in numbers)).split("\n")
    return [f"{number}: {line}" for number, line in zip(numbers, lines, strict=False)]
