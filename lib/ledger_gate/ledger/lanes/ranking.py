"""Orders candidate files by a weighted sum of signals."""

import math
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from operator import mul

from ledger_gate.ledger.file_kinds import role_of
from ledger_gate.ledger.lanes.question import Question
from ledger_gate.ledger.lanes.signals import TextMatch, match_text, path_signals, subject_of
from ledger_gate.ledger.view import View

# Fitted by `python -m bench ledger_fit`. Source files are the zero of the other roles.
WEIGHTS = {
    "bm25": 2.1,
    "config": -2.3,
    "docs": -3.9,
    "example": -1.2,
    "folder_fit": 0.5,
    "folders": 5.0,
    "history": -2.4,
    "mentions": 1.7,
    "name_fit": 4.4,
    "name_fit_if_long": -2.6,
    "other": -3.2,
    "pairs": 1.3,
    "passage": 1.5,
    "path": 2.1,
    "role_asked": 3.9,
    "share": 1.7,
    "size_if_how": 1.7,
    "test": -2.8,
    "source": 0.0,
    "tested": 1.2,
    "vendored": -0.6,
}
_TEXT_PER_BM25 = 5  # what the signals of the text tend to add


@dataclass(frozen=True)
class Candidate:
    document: int
    path: str
    match: TextMatch
    signals: dict[str, float]

    @cached_property
    def score(self) -> float:
        return _weigh(self.signals)


def rank(
    view: View, question: Question, proposed: list[tuple[int, float]], count: int
) -> list[Candidate]:
    """Reads only the `count` files that are likeliest by their path and their FTS5 score."""
    best_bm25 = max((bm25 for _, bm25 in proposed), default=1)
    outward = {
        document: {"bm25": bm25 / best_bm25, **path_signals(question, view.paths[document])}
        for document, bm25 in proposed
    }

    def promise(document: int) -> float:
        return _weigh(outward[document]) + _TEXT_PER_BM25 * outward[document]["bm25"]

    candidates = []
    for document in nlargest(count, outward, key=promise):
        match = match_text(question, view.codes(document))
        candidates.append(
            Candidate(document, view.paths[document], match, outward[document] | match.signals)
        )
    if candidates:
        _compare(question, candidates)
        _credit_from_tests(candidates)
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _weigh(signals: dict[str, float]) -> float:
    return math.fsum(map(mul, map(WEIGHTS.__getitem__, signals), signals.values()))


def _compare(question: Question, candidates: list[Candidate]) -> None:
    """Adds the signals that set a file against the other source files."""
    peers = [item for item in candidates if role_of(item.path) == "source"] or candidates
    best_passage = max(max(item.match.passages) for item in peers) or 1
    totals = {term: sum(item.match.counts[term] for item in peers) or 1 for term in question.even}
    for item in candidates:
        item.signals["passage"] = min(1.3, max(item.match.passages) / best_passage)
    for item in peers:
        item.signals["share"] = sum(
            weight * math.sqrt(item.match.counts[term] / totals[term])
            for term, weight in question.even.items()
        )


def _credit_from_tests(candidates: list[Candidate]) -> None:
    """Tests describe behaviour in words, so a matching test speaks for the file that it tests."""
    credits: dict[str, float] = {}
    for item in candidates:
        if role_of(item.path) == "test":
            subject = subject_of(item.path)
            credits[subject] = max(credits.get(subject, 0), *item.match.passages)
    for item in candidates:
        if role_of(item.path) != "test":
            item.signals["tested"] = credits.get(subject_of(item.path), 0)
