"""Counts an issue's terms in every file of code, and weighs them by how rare they are."""

from collections import Counter
from collections.abc import Mapping
from itertools import repeat
from math import log1p

import numpy as np
from numpy.typing import NDArray

from ledger_gate.ledger import terms
from ledger_gate.ledger.issues.reading import PARTS, Issue
from ledger_gate.ledger.view import View

Numbers = NDArray[np.float64]
Integers = NDArray[np.intp]

MIXES = ("all", *PARTS)
"""Ways to weigh the terms: by the whole issue, or by one of its parts."""
MAIN_MIXES = 3
"""Names and definitions are matched only by so many of the first mixes."""
CODE_POINTS = 0x110000

_PART_WEIGHTS = {
    "title": 3,
    "lead": 0.5,
    "prose": 1,
    "quoted": 1,
    "code": 0.5,
    "error": 0.7,
    "frames": 0.2,
}
_MAX_TERMS = 500
_EARLY_TERMS = 30


class Vocabulary:
    """Numbers an issue's terms from one. Zero stands for every other term."""

    def __init__(self, issue: Issue, commonness: Mapping[str, float]) -> None:
        counts = {part: Counter(found) for part, found in issue.terms.items()}
        total: dict[str, float] = {}
        for part, counted in counts.items():
            for term, times in counted.items():
                total[term] = total.get(term, 0) + _PART_WEIGHTS[part] * times
        # Words that any issue has, such as "expected", say little about this one.
        telling = {term: (1 - commonness.get(term, 0)) ** 2 for term in total}
        for term in filter(str.isdigit, total):
            telling[term] *= 0.3
        kept = sorted(total, key=lambda term: -log1p(total[term]) * telling[term])[:_MAX_TERMS]
        self.numbers = {term: number for number, term in enumerate(kept, 1)}
        self.size = len(kept) + 1
        mixes: list[Mapping[str, float]] = [total, *counts.values()]
        rows = [[mix.get(term, 0) for mix in mixes] for term in kept]
        self.weights: Numbers = np.log1p(np.array([[0.0] * len(MIXES), *rows]))
        self.weights *= np.array([0, *map(telling.__getitem__, kept)])[:, None]
        self._by_code = np.zeros(CODE_POINTS, np.uint16)
        self._by_code[[ord(terms.code(term)) for term in kept]] = range(1, self.size)
        # A reporter says first what matters most.
        told = self.of_terms(issue.terms["title"] + issue.terms["prose"])
        self.earliness: Numbers = np.zeros(self.size)
        np.maximum.at(self.earliness, told, 1 / (1 + np.arange(len(told)) / _EARLY_TERMS))

    def of_codes(self, codes: NDArray[np.uint32]) -> NDArray[np.uint16]:
        return self._by_code.take(codes)

    def of_terms(self, found: list[str]) -> Integers:
        return np.fromiter(map(self.numbers.get, found, repeat(0)), np.intp, len(found))


class Counts:
    """How often each of some texts has each term. Only what occurs is kept."""

    def __init__(self, rows: Integers, numbers: Integers, times: Integers, sizes: Numbers) -> None:
        self.rows, self.numbers, self.times, self.sizes = rows, numbers, times, sizes

    @classmethod
    def of(cls, rows: Integers, numbers: Integers, sizes: Numbers) -> "Counts":
        """From the row and the number of each term in turn."""
        keys = (rows * (_MAX_TERMS + 1) + numbers)[numbers > 0]
        keys, times = np.unique(keys, return_counts=True)
        return cls(*np.divmod(keys, _MAX_TERMS + 1), times, sizes)

    def rarity(self, size: int) -> Numbers:
        having = np.bincount(self.numbers, minlength=size)
        rarity: Numbers = np.log1p((len(self.sizes) - having + 0.5) / (having + 0.5))
        return rarity * (having > 0)

    def bm25(
        self,
        weights: Numbers,
        saturation: float = 1.5,
        by_size: float = 0.75,
        factors: Numbers | float = 1,
    ) -> Numbers:
        """A row for each text, and a column for each column of the terms' weights."""
        slack = saturation * (
            1 - by_size + by_size * self.sizes / max(1, self.sizes.sum()) * len(self.sizes)
        )
        worth = factors * self.times / (self.times + slack[self.rows])
        scores = [
            np.bincount(self.rows, worth * column.take(self.numbers), len(self.sizes))
            for column in weights.T
        ]
        return np.stack(scores, axis=1).astype(float)


def body_codes(view: View, document: int) -> NDArray[np.uint32]:
    return np.frombuffer(view.body_codes(document), "<u4")


def count_files(view: View, documents: list[int], vocabulary: Vocabulary) -> Counts:
    numbers, times, sizes = [np.zeros(0, np.intp)], [np.zeros(0, np.intp)], []
    for document in documents:
        codes = body_codes(view, document)
        counted = np.bincount(vocabulary.of_codes(codes))
        counted[:1] = 0
        numbers.append(found := counted.nonzero()[0])
        times.append(counted[found])
        sizes.append(len(codes))
    rows = np.repeat(np.arange(len(documents)), [len(found) for found in numbers[1:]])
    return Counts(rows, np.concatenate(numbers), np.concatenate(times), np.array(sizes, float))


def count_lists(lists: list[list[str]], vocabulary: Vocabulary) -> Counts:
    sizes = np.array([len(found) for found in lists], np.intp)
    numbers = vocabulary.of_terms([term for found in lists for term in found])
    return Counts.of(np.repeat(np.arange(len(lists)), sizes), numbers, sizes.astype(float))


def relative(scores: Numbers) -> Numbers:
    """Each column as shares of its best value."""
    shares: Numbers = scores / np.maximum(scores.max(axis=0, initial=0), 1e-9)
    return shares


def distinct(keys: Integers) -> Integers:
    """In order. `np.unique` hashes the keys, which is several times slower."""
    ordered = np.sort(keys)
    return ordered[np.diff(ordered, prepend=-1) > 0]
