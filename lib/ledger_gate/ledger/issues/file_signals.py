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
from ledger_gate.ledger.lanes.signals import path_terms
from ledger_gate.ledger.view import View

Signals = dict[str, Numbers]

_FEW_FILES = 4


@dataclass(frozen=True)
class Survey:
    documents: list[int]
    signals: Signals
    rarity: Numbers
    """Of each term of the vocabulary, among these files."""
    clumping: Numbers
    """A term that is a file's subject is repeated there. A passing word is not."""
    located: list[tuple[Location, list[int]]]


def survey(view: View, issue: Issue, vocabulary: Vocabulary) -> Survey:
    documents = [item for item, path in view.paths.items() if is_ranked(path)]
    paths = [view.paths[item] for item in documents]
    counts = count_files(view, documents, vocabulary)
    rarity = counts.rarity(vocabulary.size)
    weights = vocabulary.weights * rarity[:, None]
    located = resolve(issue.locations, dict(zip(documents, paths, strict=True)))
    having = np.bincount(counts.numbers, minlength=vocabulary.size)
    times = np.bincount(counts.numbers, counts.times, vocabulary.size)
    held = counts.times / times[counts.numbers]
    rare = weights[:, :1] * (having <= _FEW_FILES)[:, None]
    owned = [
        np.bincount(counts.rows, row[counts.numbers] * held, len(paths)) for row in weights.T[:2]
    ]
    suffixes = Counter(map(suffix_of, paths))
    folders = [path.rpartition("/")[0] for path in paths]
    neighbours = Counter(folders)
    text = counts.bm25(weights)
    signals = {
        **by_mix("text", text),
        "text_rank_all": _by_rank(text[:, 0]),
        "text_rank_title": _by_rank(text[:, 1]),
        "text_rare": relative(counts.bm25(rare, 3))[:, 0],
        "text_amount": np.log1p(text[:, 0]) / 2,
        "text_covers": text[:, 0] / max(1, weights[:, 0].sum()),
        **by_mix("text_dense", counts.bm25(weights[:, :2], 10, 0.9)),
        "text_wide": relative(counts.bm25(weights[:, :1], 1, 0.2))[:, 0],
        **by_mix("text_owned", np.array(owned, float).T),
        "folder_size": np.log([neighbours[folder] for folder in folders]) / 3,
        "size": np.log1p(counts.sizes) / 5,
        "depth": np.log1p([path.count("/") for path in paths]),
        "language": np.array([suffixes[suffix_of(path)] / len(paths) for path in paths]),
        "is_aside": 2 * np.array([item not in view.source for item in documents], float),
        "is_entry": np.array(["/__init__." in path or "/index." in path for path in paths], float),
        "is_interface": 2 * np.array([path.endswith((".pyi", ".d.ts")) for path in paths], float),
        **_path_signals(paths, issue, vocabulary, rarity),
        **_location_signals(documents, located),
    }
    return Survey(documents, signals, rarity, np.log1p(times / having.clip(1)), located)


def by_mix(name: str, scores: Numbers) -> Signals:
    """A signal for each column, which are those of the first few mixes."""
    return {f"{name}_{mix}": column for mix, column in zip(MIXES, relative(scores).T, strict=False)}


@lru_cache(maxsize=20_000)
def is_ranked(path: str) -> bool:
    return format_of(path) == "code" and role_of(path) != "test"


def _by_rank(scores: Numbers) -> Numbers:
    better = len(scores) - np.sort(scores).searchsorted(scores, "right")
    return (scores > 0) / np.sqrt(1 + better)


def _path_signals(
    paths: list[str], issue: Issue, vocabulary: Vocabulary, rarity: Numbers
) -> Signals:
    known = list(map(path_terms, paths))
    whole = count_lists([[*item.name, *item.folders] for item in known], vocabulary)
    main = vocabulary.weights[:, :MAIN_MIXES]
    folders = count_lists([list(item.folders) for item in known], vocabulary)
    chained = [any((name, item.whole) in issue.chains for name in item.folders) for item in known]
    return {
        **by_mix("path", whole.bm25(main * whole.rarity(vocabulary.size)[:, None], 1, 0.5)),
        **_unsaid_name_signals([item.parts for item in known], vocabulary),
        "folder_words": relative(folders.bm25(main[:, :1] * rarity[:, None], 1, 0.3))[:, 0],
        "module_named": np.array(chained, float),
    }


def _unsaid_name_signals(names: list[list[str]], vocabulary: Vocabulary) -> Signals:
    """A rare word in a file's name that the issue lacks shows that it is about something else."""
    parts = [part for name in names for part in name]
    rows = np.repeat(np.arange(len(names)), list(map(len, names)))
    having = Counter(parts)
    rarity = 1 - np.log([having[part] for part in parts]) / np.log(len(parts) + 1)
    said = np.minimum(2 * vocabulary.weights[vocabulary.of_terms(parts), :MAIN_MIXES], 1)
    return {
        f"name_unsaid_{mix}": np.minimum(np.bincount(rows, rarity * (1 - column), len(names)), 2)
        for mix, column in zip(MIXES, said.T, strict=False)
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
