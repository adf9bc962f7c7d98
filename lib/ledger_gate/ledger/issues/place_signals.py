"""What speaks for each place in the likeliest files."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ledger_gate.ledger import terms
from ledger_gate.ledger.issues.bodies import FIRST_TERM_CODE, Bodies, Matches, read_bodies
from ledger_gate.ledger.issues.body_signals import body_signals
from ledger_gate.ledger.issues.counting import (
    MAIN_MIXES,
    Counts,
    Integers,
    Numbers,
    Vocabulary,
    count_lists,
    relative,
)
from ledger_gate.ledger.issues.file_signals import Signals, Survey, by_mix
from ledger_gate.ledger.issues.places import places_of
from ledger_gate.ledger.issues.reading import Issue
from ledger_gate.ledger.lanes.hit import Span
from ledger_gate.ledger.syntax.definition import (
    CALLABLE_KINDS,
    SECONDARY_KINDS,
    TYPE_KINDS,
    Outline,
)
from ledger_gate.ledger.view import View

_CONSTRUCTORS = frozenset({"__init__", "constructor", "initialize", "new", "__construct"})
_CACHED_NAMES = 6000  # more than one query reads; each takes most of a kilobyte


@dataclass(frozen=True)
class Places:
    spans: list[Span]
    files: Integers
    """For each place, the position of its file among those that were read."""
    signals: Signals
    pointed_lines: dict[int, int]
    """The line that the issue points at, for the places that have one."""
    bodies: Bodies
    worth: Numbers
    """Of each term of the vocabulary."""

    def line_scores(self, row: int) -> Numbers:
        own = slice(*self.bodies.bounds[row : row + 2])
        lines = np.cumsum(self.bodies.codes[own] < FIRST_TERM_CODE)
        return np.bincount(lines, self.worth[self.bodies.numbers[own]], 1).astype(float)


def read_places(
    view: View, issue: Issue, vocabulary: Vocabulary, survey: Survey, documents: list[int]
) -> tuple[Places, Signals]:
    """With the signals that reading them gives to their files."""
    outlines = list(map(view.outline, documents))
    by_file = list(map(places_of, outlines))
    spans = [span for found in by_file for span in found]
    bodies = read_bodies(view, documents, outlines, by_file, vocabulary)
    files, sizes = bodies.files, np.diff(bodies.bounds)
    matches = bodies.matches()
    counts = Counts.of(matches.places, matches.numbers, sizes.astype(float))
    main = vocabulary.weights[:, :MAIN_MIXES]
    weights = main * survey.rarity[:, None]
    local = main * counts.rarity(vocabulary.size)[:, None]
    names = [span.definition.name if span.definition else "" for span in spans]
    owners = [_owner(span) for span in spans]
    pointed_lines, location_signals = _located(spans, files, documents, survey)
    signals, of_files = body_signals(bodies, matches, counts, vocabulary, survey)
    signals |= {
        **by_mix("body", counts.bm25((weights + local) / 2, 1.2, 0.6)),
        "body_wide": relative(counts.bm25(local[:, :1], 2, 0.1))[:, 0],
        **_distinct_signals(counts, files, main[:, :2] * np.sqrt(survey.rarity)[:, None]),
        **_name_signals(names, owners, issue, vocabulary, (weights + local) / 2),
        **_phrase_signals(matches, issue, vocabulary, survey.rarity, len(spans)),
        **location_signals,
        **_shape_signals(spans, names, sizes),
        "used": _use_signal(names, bodies),
    }
    of_files["defined_words"] = _defined_words(outlines, vocabulary, weights)
    of_files["places"] = np.log(np.bincount(files)) / 3
    return Places(spans, files, signals, pointed_lines, bodies, local[:, 0]), of_files


def _use_signal(names: list[str], bodies: Bodies) -> Numbers:
    name_codes = np.array(list(map(code_of, names)), np.uint32)
    namesakes = Counter(names)
    distinct = np.array([bool(name) / namesakes[name] for name in names])
    distinct *= np.array([min(1, len(_terms_of(name)) / 3) for name in names])
    ordered = np.sort(bodies.codes)
    uses = ordered.searchsorted(name_codes, "right") - ordered.searchsorted(name_codes)
    signal: Numbers = distinct * np.log1p(uses) / 3
    return signal


def _defined_words(outlines: list[Outline], vocabulary: Vocabulary, weights: Numbers) -> Numbers:
    by_file = [
        [
            term
            for item in outline.definitions
            if item.kind not in SECONDARY_KINDS
            for term in _terms_of(item.name)
        ]
        for outline in outlines
    ]
    return relative(count_lists(by_file, vocabulary).bm25(weights[:, :1], 1.5, 0.6))[:, 0]


def _distinct_signals(bodies: Counts, files: Integers, weights: Numbers) -> Signals:
    """A term that is all over a file finds the file, but only the others find the place in it."""
    having = np.zeros((files[-1] + 1, len(weights)))
    np.add.at(having, (files[bodies.rows], bodies.numbers), 1)
    rarity = np.log1p((np.bincount(files)[:, None] - having + 0.5) / (having + 0.5))
    firsts = np.flatnonzero(np.diff(files, prepend=-1))
    scores = bodies.bm25(weights, 1.2, 0.6, rarity[files[bodies.rows], bodies.numbers])
    best = np.maximum.reduceat(scores, firsts).clip(1e-9)
    return by_mix("distinct", scores / best[files])


def _owner(span: Span) -> str:
    item = span.definition
    if item is None:
        return ""
    return item.name if item.kind in TYPE_KINDS else item.parent.rpartition(".")[2]


@lru_cache(maxsize=_CACHED_NAMES)
def _terms_of(name: str) -> list[str]:
    """The whole name first."""
    return terms.of_text(name) or [""]


@lru_cache(maxsize=_CACHED_NAMES)
def code_of(name: str) -> int:
    return ord(terms.code(_terms_of(name)[0]))


def _name_signals(
    names: list[str], owners: list[str], issue: Issue, vocabulary: Vocabulary, weights: Numbers
) -> Signals:
    name_terms, owner_terms = list(map(_terms_of, names)), list(map(_terms_of, owners))
    own, owning = count_lists(name_terms, vocabulary), count_lists(owner_terms, vocabulary)
    namesakes = Counter(names)
    uniqueness = np.array([namesakes[name] for name in names], float) ** -0.5
    whole = vocabulary.of_terms([found[0] for found in name_terms])
    spelled = set().union(*issue.words.values())
    is_spelled = np.array([name in spelled for name in names], float)
    pairs = zip(owner_terms, name_terms, strict=True)
    parts = own.bm25(weights[:, :2], 1, 0.5)
    said = np.bincount(own.rows, own.times, len(names)) - (whole > 0) * (own.sizes > 1)
    return {
        "said_share": said / (own.sizes - 1).clip(1),
        **by_mix("defines", weights[whole] * (uniqueness * (1 + is_spelled))[:, None]),
        "own_words": relative(parts)[:, 0],
        "own_words_in_title": relative(parts)[:, 1],
        "owner_words": relative(owning.bm25(weights[:, :1], 1, 0.5))[:, 0],
        "spelled": is_spelled * uniqueness,
        "spelled_rare": is_spelled * uniqueness * np.minimum(weights[whole, 0] / 8, 1.5),
        "qualified": np.array([(a[0], b[0]) in issue.chains for a, b in pairs], float),
    }


def _phrase_signals(
    matches: Matches, issue: Issue, vocabulary: Vocabulary, rarity: Numbers, count: int
) -> Signals:
    """Runs of terms that the issue has in the same order: a message, or code that it quotes."""
    positions, rows, numbers = matches
    at = np.flatnonzero(np.diff(positions) == 1)
    pairs = numbers[at] * vocabulary.size + numbers[at + 1]
    signals = {}
    for part in ("title", "prose", "code", "error", "frames"):
        said = vocabulary.of_terms(issue.terms[part])
        is_said = np.zeros(vocabulary.size**2, bool)
        is_said[said[:-1] * vocabulary.size + said[1:]] = True
        is_quoted = is_said[pairs]
        found, keys = at[is_quoted], pairs[is_quoted]
        worth = rarity[numbers[found]] + rarity[numbers[found + 1]]
        starts = np.flatnonzero(np.diff(positions[found], prepend=-2) > 1)
        longest = np.zeros(count)
        np.maximum.at(longest, rows[found[starts]], np.add.reduceat(worth + 1, starts))
        signals[f"phrase_{part}"] = np.log1p(longest / 20)
        holders, kinds = np.divmod(np.unique(rows[found] * len(is_said) + keys), len(is_said))
        scarcity = np.bincount(kinds)[kinds] ** -0.7
        signals[f"pairs_{part}"] = np.log1p(np.bincount(holders, scarcity, count))
    return signals


def _located(
    spans: list[Span], files: Integers, documents: list[int], survey: Survey
) -> tuple[dict[int, int], Signals]:
    pointed: dict[int, int] = {}
    at_line, at_frame, in_traceback = np.zeros((3, len(spans)))
    depth = 0
    for location, fitting in survey.located:
        depth += bool(location.function)
        for document in set(documents).intersection(fitting) if location.line else ():
            for row in np.flatnonzero(files == documents.index(document)):
                start, end, definition = spans[row]
                holds = start <= location.line <= end
                if holds:
                    pointed.setdefault(int(row), location.line)
                at_line[row] = max(at_line[row], holds * (0.3 if location.function else 1))
                if definition and definition.name == location.function:
                    # The line may be of another version, so the name counts for more.
                    at_frame[row] = max(at_frame[row], (1 if holds else 0.7) / depth)
                    in_traceback[row] = 1
    return pointed, {"at_line": at_line, "at_frame": at_frame, "is_frame": in_traceback}


def _shape_signals(spans: list[Span], names: list[str], sizes: Integers) -> Signals:
    kinds = [span.definition.kind if span.definition else "" for span in spans]
    return {
        "lines": np.log([span.end - span.start + 1 for span in spans]) / 3,
        "length": np.log1p(sizes) / 5,
        "is_callable": np.array([kind in CALLABLE_KINDS for kind in kinds], float),
        "is_type": np.array([kind in TYPE_KINDS for kind in kinds], float),
        "is_top": np.array([span.start == 1 for span in spans], float),
        "is_constructor": np.array([name in _CONSTRUCTORS for name in names], float),
        "is_private": np.array([name[:1] == "_" and name[:2] != "__" for name in names], float),
    }
