"""A question in words: FTS5 proposes files, and `ranking` orders them."""

import math
from itertools import compress, count, islice, repeat
from operator import contains

from governed_agents.secrets import redact
from ledger_gate.ledger import terms
from ledger_gate.ledger.lanes.hit import (
    IMPORT,
    SURE_FILES,
    Found,
    Hit,
    Span,
    is_short,
    lines_around,
    span_of,
)
from ledger_gate.ledger.lanes.question import Question, read_question
from ledger_gate.ledger.lanes.ranking import Candidate, rank
from ledger_gate.ledger.syntax.definition import Outline
from ledger_gate.ledger.view import View, quoted

_CANDIDATES = 20
_OTHER_CANDIDATES = 7
_SPARE_CANDIDATES = 4
# The share of a question's words that the project must have. A small one lacks most of English.
_MIN_KNOWN_SHARE = 0.5
_MIN_KNOWN_SHARE_IF_SMALL = 0.25
_SMALL_PROJECT_FILES = 40
_SCORE_RANGE = 8  # files further behind the best one would be padding
_OTHER_PASSAGES = 2
_OTHER_PASSAGE_SHARE = 0.75
_UNKNOWN_WORDS = 8
_MAX_CONFIDENCE = 0.95  # the right file may not be among the candidates
_EXCERPT_LINES = 4
_EXCERPT_SCORE_RANGE = 4  # a file further behind is seldom the answer, and is only named


def search(view: View, text: str, limit: int) -> Found:
    question = read_question(view, text)
    missed = max(question.unknown, key=len, default="")
    is_small = len(view.paths) < _SMALL_PROJECT_FILES
    needed = _MIN_KNOWN_SHARE_IF_SMALL if is_small else _MIN_KNOWN_SHARE
    if not question.rare or question.known_share < needed:
        return Found([], missed=missed)
    ranked = rank(
        view, question, propose(view, question, max(_CANDIDATES, limit)), limit + _SPARE_CANDIDATES
    )
    odds = [math.exp(item.score - ranked[0].score) for item in ranked]
    confidence = _MAX_CONFIDENCE * question.known_share * sum(odds[:SURE_FILES]) / (sum(odds) or 1)
    ranked = [item for item in ranked if item.score > ranked[0].score - _SCORE_RANGE]
    hits = [
        _hit(view, question, item, ranked[0].score - item.score, is_whole=item is ranked[0])
        for item in ranked[:limit]
    ]
    is_noted = hits and question.unknown and not view.pending
    return Found(hits, _unknown_note(question, text) if is_noted else "", confidence, missed)


def _unknown_note(question: Question, text: str) -> str:
    """Names the words that the project lacks, but does not repeat a secret from the question."""
    harmless = set(terms.words(redact(text)))
    unknown = [word for word in question.unknown if word in harmless][:_UNKNOWN_WORDS]
    return f"Not in the index: {', '.join(unknown)}." if unknown else ""


def propose(view: View, question: Question, wanted: int) -> list[tuple[int, float]]:
    """Source has most of the places, because tests and docs would crowd it out by their number."""
    rows = view.scored(" OR ".join(map(quoted, question.rare)))
    rows.sort(key=lambda row: -row[1])

    def best(are_source: bool, places: int) -> list[tuple[int, float]]:
        alike = (row for row in rows if (row[0] in view.source) is are_source)
        return list(islice((row for row in alike if view.may_read(view.paths[row[0]])), places))

    source = best(True, wanted)
    return source + best(False, max(_OTHER_CANDIDATES, wanted - len(source)))


def _hit(
    view: View, question: Question, candidate: Candidate, behind: float, is_whole: bool
) -> Hit:
    is_close = behind < _EXCERPT_SCORE_RANGE
    outline = view.outline(candidate.document)
    scores = candidate.match.passages
    best, *others = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
    span = _span(outline, best)
    if span.definition and not is_close:
        view.verify(candidate.document)
        return Hit(candidate.path, span, [])
    first, _ = outline.passage(best)
    telling = _telling_lines(question, candidate.match.passage_codes[best], first)
    text = view.text(candidate.document)
    is_whole = is_whole and span.definition is not None
    if is_whole:
        excerpt = lines_around(text.split("\n"), span, telling[0] if telling else first)
    else:
        excerpt = _excerpt(text, span, telling or [first])
    if not is_close:
        return Hit(candidate.path, span, excerpt[:1])
    least = _OTHER_PASSAGE_SHARE * scores[best]
    near = (other for other in others[:_OTHER_PASSAGES] if scores[other] > least)
    spans = dict.fromkeys(_span(outline, other) for other in near)
    more = [other for other in spans if other != span]
    return Hit(candidate.path, span, excerpt, more, is_whole=is_whole)


def _excerpt(text: str, span: Span, telling: list[int]) -> list[tuple[int, str]]:
    numbers = [span.definition.line, *telling] if span.definition else telling
    lines = text.split("\n", max(numbers))
    excerpt = [(number, lines[number - 1]) for number in dict.fromkeys(numbers)]
    if span.definition:
        return excerpt
    # Imports name a topic and say nothing about it.
    return [line for line in excerpt if not IMPORT.match(line[1])] or excerpt[:1]


def _span(outline: Outline, passage: int) -> Span:
    first, last = outline.passage(passage)
    opened = (item for item in outline.definitions if first <= item.line <= last)
    definition = next((item for item in opened if not item.is_minor), None)
    definition = definition or outline.enclosing(first)
    if definition and is_short(definition):
        return span_of(definition)
    return Span(first, last, definition)


def _telling_lines(question: Question, passage_codes: str, first: int) -> list[int]:
    scores: dict[int, float] = {}
    lines = passage_codes.split(terms.LINE_END)
    for code, term in question.codes.items():
        if code in passage_codes:
            for number in compress(count(first), map(contains, lines, repeat(code))):
                scores[number] = scores.get(number, 0) + question.rare[term]
    return sorted(scores, key=lambda number: (-scores[number], number))[:_EXCERPT_LINES]
