"""Orders candidate files by a weighted sum of signals."""

import math
from dataclasses import dataclass

from ledger_gate.ledger.file_kinds import role_of
from ledger_gate.ledger.lanes.question import Question
from ledger_gate.ledger.lanes.signals import TextMatch, match_text, path_signals, path_terms
from ledger_gate.ledger.view import View

WEIGHTS = {
    "bm25": 1.6,
    "config": -2.2,
    "docs": -3.9,
    "example": -1.0,
    "folder_fit": 0.6,
    "folders": 4.0,
    "history": -2.4,
    "literals": 0.7,
    "mentions": 1.5,
    "name_fit": 1.9,
    "named_code": 0.8,
    "other": -3.6,
    "pairs": 1.4,
    "passage": 1.6,
    "path": 2.2,
    "role_asked": 1.5,
    "share": 1.8,
    "test": -1.8,
    "tested": 1.2,
    "vendored": -0.5,
    "verbatim": 2,
}


@dataclass(frozen=True)
class Candidate:
    document: int
    path: str
    match: TextMatch
    signals: dict[str, float]

    @property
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
