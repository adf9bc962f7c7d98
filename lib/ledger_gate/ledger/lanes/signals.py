"""What one file's path and text say about a question. Each signal is roughly between 0 and 1."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, count, repeat
from operator import contains
from typing import NamedTuple

from ledger_gate.ledger import terms
from ledger_gate.ledger.file_kinds import Role, is_history, role_of
from ledger_gate.ledger.lanes.question import Question
from ledger_gate.ledger.view import Codes

# Such a file is known by its folder's name.
_UNNAMED = frozenset({"index", "mod", "__init__", "init", "lib", "main"})
_NEAR_MATCH = 0.8
_NAME_COUNTS_AS = 3
_ROLE_WORDS: dict[Role, frozenset[str]] = {
    "test": frozenset(terms.of_text("test spec fixture")),
    "example": frozenset(terms.of_text("example sample demo benchmark bench")),
    "docs": frozenset(terms.of_text("docs documentation readme guide changelog")),
    "config": frozenset(
        terms.of_text("yaml yml toml ci workflow makefile dockerfile dependencies")
    ),
}


class PathTerms(NamedTuple):
    whole: str
    parts: list[str]
    name: frozenset[str]
    folders: frozenset[str]
    last_folder: frozenset[str]


@dataclass(frozen=True)
class TextMatch:
    counts: dict[str, int]
    passages: list[float]
    signals: dict[str, float]
    passage_codes: list[str]


@lru_cache(maxsize=8192)
def path_terms(path: str) -> PathTerms:
    *folders, file = path.split("/")
    name = file.rpartition(".")[0] or file
    folders = [folder for folder in folders if folder != "src"]
    if name in _UNNAMED and folders:
        name = folders.pop()
    whole = terms.whole("".join(terms.words(name)))
    return PathTerms(
        whole,
        _parts(name),
        frozenset([whole, *terms.of_text(name)]),
        frozenset(terms.of_text(" ".join(folders))),
        frozenset(_parts(folders[-1]) if folders else ()),
    )


def subject_of(path: str) -> str:
    """The same for a file and for the file of its tests."""
    return "".join(part for part in path_terms(path).parts if part not in ("test", "spec"))


def path_signals(question: Question, path: str) -> dict[str, float]:
    known = path_terms(path)
    role = role_of(path)
    fits = [_fit(question, part) for part in known.parts] or [0]
    name_fit = 1 if known.whole in question.said else sum(fits) / len(fits)
    return {
        role: 1,
        "role_asked": _weight_of(question.even, _ROLE_WORDS.get(role, frozenset())) ** 0.5,
        "name_fit": name_fit,
        "name_fit_if_long": name_fit * math.log(len(question.even)) / 2,
        "history": is_history(path),
        "path": _weight_of(question.rare, known.name | known.folders),
        "folders": _weight_of(question.even, known.folders - known.name),
        "folder_fit": bool(known.last_folder) and known.last_folder <= question.said,
    }


def match_text(question: Question, stored: Codes) -> TextMatch:
    bodies, names = stored.body.split("\n"), stored.names.split("\n")
    passages = [0.0] * len(bodies)
    counts = dict.fromkeys(question.rare, 0)
    present = {code: term for code, term in question.codes.items() if code in stored.body}
    for code, term in present.items():
        weight = (question.rare[term] + question.even[term]) / 2
        # Testing for a code is several times quicker than counting it.
        for number in compress(count(), map(contains, bodies, repeat(code))):
            body = bodies[number]
            times = body.count(code)
            counts[term] += times
            if code in names[number]:
                times += _NAME_COUNTS_AS
            passages[number] += weight * times / (times + 0.6 + len(body) / 150)
    pairs = (pair for pair in question.pairs if pair[0] in present and pair[1] in present)
    signals = {
        "mentions": sum(weight * math.log1p(counts[t]) for t, weight in question.even.items()) / 3,
        "size_if_how": question.asks_how * math.log1p(len(stored.body)) / 5,
        "pairs": sum(question.pairs[pair] for pair in pairs if pair in stored.body),
    }
    return TextMatch(counts, passages, signals, bodies)


def _parts(text: str) -> list[str]:
    return [part for word in terms.words(text) for part in terms.parts(word)]


def _weight_of(weights: dict[str, float], present: frozenset[str]) -> float:
    return sum(weight for term, weight in weights.items() if term in present)


def _fit(question: Question, part: str) -> float:
    if part in question.said:
        return 1
    return _NEAR_MATCH * any(_is_near(term, part) for term in question.even if term[0] == part[0])


def _is_near(first: str, second: str) -> bool:
    """As `log` is to `logger`, which a stemmer keeps apart."""
    return min(len(first), len(second)) >= 3 and (
        first.startswith(second) or second.startswith(first)
    )
