"""Orders candidate files by a weighted sum of signals."""

import math
from dataclasses import dataclass
from heapq import nlargest
from itertools import repeat

from ledger_gate.ledger import terms
from ledger_gate.ledger.file_kinds import role_of
from ledger_gate.ledger.lanes.question import Question
from ledger_gate.ledger.view import View

_WEIGHTS = {"bm25": 1.0, "passage": 2.0, "passages": 1.0, "name": 1.0, "size": 0.05, "source": 1.5}


@dataclass(frozen=True)
class Candidate:
    document: int
    signals: dict[str, float]
    passage_scores: list[float]

    @property
    def score(self) -> float:
        return sum(_WEIGHTS[name] * value for name, value in self.signals.items())


def rank(view: View, question: Question, proposed: list[tuple[int, float]]) -> list[Candidate]:
    best = max((bm25 for _, bm25 in proposed), default=1)
    candidates = [_measure(view, question, document, bm25 / best) for document, bm25 in proposed]
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _measure(view: View, question: Question, document: int, bm25: float) -> Candidate:
    stored = view.terms(document)
    path = view.paths[document]
    bodies, names = stored.body.split(b"\n"), stored.names.split(b"\n")
    scores = [0.0] * len(bodies)
    for term, weight in question.weights.items():
        needle = f" {term} ".encode()
        for number, count in enumerate(map(bytes.count, bodies, repeat(needle))):
            if count:
                count += 3 * (needle in names[number])
                scores[number] += weight * count / (count + 0.6 + len(bodies[number]) / 1000)
    top = nlargest(4, scores)
    name = set(terms.of_text(path.rpartition("/")[2].rpartition(".")[0]))
    signals = {
        "bm25": bm25,
        "passage": top[0],
        "passages": sum(top[1:]) / 3,
        "name": sum(weight for term, weight in question.weights.items() if term in name),
        "size": math.log(len(stored.body)),
        "source": float(role_of(path) == "source"),
    }
    return Candidate(document, signals, scores)
