"""What speaks for each file of code as a whole. It picks the files that are read more closely."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ledger_gate.ledger.file_kinds import format_of, role_of, suffix_of
from ledger_gate.ledger.issues.counting import (
    MAIN_MIXES,
    MIXES,
    Numbers,
    Vocabulary,
    count_files,
    count_lists,
    relative,
)
from ledger_gate.ledger.issues.locations import Location, resolve
from ledger_gate.ledger.issues.reading import Issue
from ledger_gate.ledger.lanes.signals import path_terms, subject_of
from ledger_gate.ledger.view import View

Signals = dict[str, Numbers]

_MAX_TESTS = 150
_TELLING_TESTS = 3


@dataclass(frozen=True)
class Survey:
    documents: list[int]
    signals: Signals
    rarity: Numbers
    """Of each term of the vocabulary, among these files."""
    located: list[tuple[Location, list[int]]]
    tests: list[int]
    """The tests that are most like the issue."""


def survey(view: View, issue: Issue, vocabulary: Vocabulary) -> Survey:
    documents = [item for item, path in view.paths.items() if _kind(path) == "code"]
    paths = [view.paths[item] for item in documents]
    counts = count_files(view, documents, vocabulary)
    rarity = counts.rarity(vocabulary.size)
    weights = vocabulary.weights * rarity[:, None]
    located = resolve(issue.locations, dict(zip(documents, paths, strict=True)))
    tests, tested = _tests(view, vocabulary, weights[:, :1])
    holders = np.bincount(counts.numbers, counts.times, vocabulary.size)[counts.numbers]
    held = counts.times / holders
    owned = [
        np.bincount(counts.rows, row[counts.numbers] * held, len(paths)) for row in weights.T[:2]
    ]
    suffixes = Counter(map(suffix_of, paths))
    text = counts.bm25(weights)
    signals = {
        **by_mix("text", text),
        "text_amount": np.log1p(text[:, 0]) / 2,
        "text_covers": text[:, 0] / max(1, weights[:, 0].sum()),
        **by_mix("text_dense", counts.bm25(weights[:, :2], 10, 0.9)),
        "text_wide": relative(counts.bm25(weights[:, :1], 1, 0.2))[:, 0],
        **by_mix("text_owned", np.array(owned, float).T),
        "size": np.log1p(counts.sizes) / 5,
        "depth": np.log1p([path.count("/") for path in paths]),
        "language": np.array([suffixes[suffix_of(path)] / len(paths) for path in paths]),
        "is_aside": 2 * np.array([item not in view.source for item in documents], float),
        "is_entry": np.array(["/__init__." in path or "/index." in path for path in paths], float),
        "is_interface": 2 * np.array([path.endswith((".pyi", ".d.ts")) for path in paths], float),
        "tested": np.array([tested.get(subject_of(path), 0.0) for path in paths]),
        **_path_signals(paths, issue, vocabulary),
        **_location_signals(documents, located),
    }
    return Survey(documents, signals, rarity, located, tests)


def by_mix(name: str, scores: Numbers) -> Signals:
    """A signal for each column, which are those of the first few mixes."""
    return {f"{name}_{mix}": column for mix, column in zip(MIXES, relative(scores).T, strict=False)}


@lru_cache(maxsize=20_000)
def _kind(path: str) -> str:
    if format_of(path) != "code":
        return "other"
    return "test" if role_of(path) == "test" else "code"


def _tests(
    view: View, vocabulary: Vocabulary, weights: Numbers
) -> tuple[list[int], dict[str, float]]:
    """The best tests, and how well the tests of each subject match."""
    tests = [item for item, path in view.paths.items() if _kind(path) == "test"]
    scores = relative(count_files(view, tests, vocabulary).bm25(weights))[:, 0]
    order = np.argsort(-scores)[:_MAX_TESTS]
    tested = {subject_of(view.paths[tests[row]]): scores[row] ** 2 for row in order[::-1]}
    return [tests[row] for row in order[:_TELLING_TESTS]], tested


def _path_signals(paths: list[str], issue: Issue, vocabulary: Vocabulary) -> Signals:
    known = list(map(path_terms, paths))
    whole = count_lists([[*item.name, *item.folders] for item in known], vocabulary)
    names = count_lists([list(item.name) for item in known], vocabulary)
    main = vocabulary.weights[:, :MAIN_MIXES]
    weights = main * whole.rarity(vocabulary.size)[:, None]
    namesakes = Counter(item.whole for item in known)
    uniqueness = np.array([namesakes[item.whole] for item in known], float) ** -0.5
    spelled = main[vocabulary.of_terms([item.whole for item in known])]
    parts = count_lists([list(set(item.parts)) for item in known], vocabulary)
    covered = parts.bm25(np.minimum(vocabulary.weights[:, :2] * 2, 1), 0)
    covered /= np.maximum(parts.sizes, 1)[:, None]
    chained = [any((name, item.whole) in issue.chains for name in item.folders) for item in known]
    return {
        **by_mix("path", whole.bm25(weights, 1, 0.5)),
        **by_mix("stem", spelled * uniqueness[:, None]),
        "name": relative(names.bm25(weights[:, :1], 1, 0.5))[:, 0],
        "name_covered": covered[:, 0],
        "name_covered_by_title": covered[:, 1],
        "module_named": np.array(chained, float),
    }


def _location_signals(documents: list[int], located: list[tuple[Location, list[int]]]) -> Signals:
    rows = {document: row for row, document in enumerate(documents)}
    named, lined, framed = np.zeros((3, len(documents)))
    depth = 0
    for location, fitting in located:
        depth += bool(location.function)
        signal = framed if location.function else lined if location.line else named
        for row in map(rows.__getitem__, fitting):
            signal[row] = max(signal[row], 1 / len(fitting) / (depth if location.function else 1))
    return {
        "path_named": named / max(1, named.sum()) ** 0.5,
        "line_named": lined / max(1, lined.sum()) ** 0.5,
        "frame": framed,
        "in_traceback": (framed > 0).astype(float),
    }
