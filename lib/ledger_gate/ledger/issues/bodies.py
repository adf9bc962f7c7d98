"""The text of the likeliest files, cut into places, and where it has an issue's terms."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ledger_gate.ledger.issues.counting import Integers, Numbers, Vocabulary, body_codes
from ledger_gate.ledger.lanes.hit import Span
from ledger_gate.ledger.syntax.definition import Outline
from ledger_gate.ledger.view import View

FIRST_TERM_CODE = 0x10000  # those below it end a line


class Matches(NamedTuple):
    """Each use of a term that the issue has."""

    positions: Integers
    places: Integers
    numbers: Integers


@dataclass(frozen=True)
class Bodies:
    codes: NDArray[np.uint32]
    """Of all the files in a row."""
    numbers: NDArray[np.uint16]
    """Of each code, in the vocabulary."""
    is_comment: NDArray[np.bool_]
    """Of each code."""
    bounds: Integers
    """Where the codes of each place start, and the last ones end."""
    files: Integers
    """For each place, the position of its file among those that were read."""

    def places_at(self, positions: Integers) -> Integers:
        return self.bounds.searchsorted(positions, "right") - 1

    def matches(self) -> Matches:
        at = np.flatnonzero(self.numbers > 0)  # flags are searched several times quicker
        return Matches(at, self.places_at(at), self.numbers[at].astype(np.intp))

    def best_by_file(self, values: Numbers) -> Numbers:
        return np.maximum.reduceat(values, np.flatnonzero(np.diff(self.files, prepend=-1)))

    def within_files(self, values: Numbers) -> Numbers:
        """The value of each place as a share of the best in its file."""
        shares: Numbers = values / self.best_by_file(values).clip(1e-9)[self.files]
        return shares


def read_bodies(
    view: View,
    documents: list[int],
    outlines: list[Outline],
    spans: list[list[Span]],
    vocabulary: Vocabulary,
) -> Bodies:
    codes, numbers, is_comment, sizes = [], [], [], []
    for document, outline, own_spans in zip(documents, outlines, spans, strict=True):
        codes.append(own := body_codes(view, document))
        numbers.append(vocabulary.of_codes(own))
        line_starts = np.concatenate([[0], np.flatnonzero(own < FIRST_TERM_CODE) + 1])
        starts = line_starts.take([span.start - 1 for span in own_spans], mode="clip")
        sizes.append(np.diff(starts, append=len(own)))
        turns = np.append(line_starts, len(own)).take(
            np.cumsum([0, *outline.comment_runs]), mode="clip"
        )
        is_comment.append(np.repeat(np.arange(len(turns)) % 2 > 0, np.diff(turns, append=len(own))))
    return Bodies(
        np.concatenate(codes),
        np.concatenate(numbers),
        np.concatenate(is_comment),
        np.append(0, np.cumsum(np.concatenate(sizes))),
        np.repeat(np.arange(len(documents)), list(map(len, spans))),
    )
