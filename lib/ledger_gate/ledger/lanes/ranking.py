"""Orders candidate files by a weighted sum of signals."""

import math
from dataclasses import dataclass
from functools import cached_property

from ledger_gate.ledger.file_kinds import role_of
from ledger_gate.ledger.lanes.question import Question
from ledger_gate.ledger.lanes.signals import TextMatch, match_text, path_signals, path_terms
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
    "literals": 0.7,
    "mentions": 1.7,
    "name_fit": 4.4,
    "name_fit_if_long": -2.6,
    "named_code": 0.6,
    "other": -3.2,
    "pairs": 1.3,
    "passage": 1.5,
    "path": 2.1,
    "role_asked": 3.9,
    "share": 1.7,
    "size_if_how": 1.7,
    "test": -2.8,
    "tested": 1.2,
    "vendored": -0.6,
}


@dataclass(frozen=True)
class Candidate:
    document: int
    path: str
    match: TextMatch
    signals: dict[str, float]

    @cached_property
    def score(self) -> float:
        return sum(WEIGHTS.get(name, 0) * value for name, value in self.signals.items())


def rank(view: View, question: Question, proposed: list[tuple[int, float]]) -> list[Candidate]:
    best_bm25 = max((bm25 for _, bm25 in proposed), default=1)
    candidates = []
    for document, bm25 in proposed:
        path = view.paths[document]
        match = match_text(question, view.codes(document))
        signals = {"bm25": bm25 / best_bm25, **path_signals(question, path), **match.signals}
        candidates.append(Candidate(document, path, match, signals))
    if candidates:
        _compare(question, candidates)
        _credit_from_tests(candidates)
    return sorted(candidates, key=lambda candidate: -candidate.score)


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
            subject = _subject(item.path)
            credits[subject] = max(credits.get(subject, 0), *item.match.passages)
    for item in candidates:
        if role_of(item.path) != "test":
            item.signals["tested"] = credits.get(_subject(item.path), 0)


def _subject(path: str) -> str:
    return "".join(part for part in path_terms(path).parts if part not in ("test", "spec"))
