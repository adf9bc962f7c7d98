"""The files and places that an issue may be about, each with its signals."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ledger_gate.ledger.file_kinds import suffix_of
from ledger_gate.ledger.issues.counting import Numbers, Vocabulary, relative
from ledger_gate.ledger.issues.file_signals import Signals, survey
from ledger_gate.ledger.issues.link_signals import link_signals
from ledger_gate.ledger.issues.place_signals import Places, read_places
from ledger_gate.ledger.issues.reading import Issue
from ledger_gate.ledger.syntax.grammars import BY_SUFFIX
from ledger_gate.ledger.view import View

_FILES = 36
_BRANCHES_IN_LOGIC = 4
_PROMISE = {
    "text_all": 2,
    "text_wide": 1,
    "text_title": 0.7,
    "text_owned_all": 0.5,
    "path_all": 1,
    "name_unsaid_all": -0.2,
    "module_named": 0.5,
    "path_named": 2,
    "line_named": 2,
    "frame": 1,
    "in_traceback": 0.7,
    "is_aside": -0.4,
}
# These tell the places of one file apart, and say nothing more about the file.
_ONLY_WITHIN_FILES = ("distinct_", "fit_", "lines", "length", "is_", "comment_", "said_")


@dataclass(frozen=True)
class Candidates:
    documents: list[int]
    signals: Signals
    """Of the files, with the best that their places have."""
    places: Places
    overall: dict[str, float]
    """Signals of the issue and the project, which are the same for every file."""


def candidates_for(view: View, issue: Issue, commonness: Mapping[str, float]) -> Candidates | None:
    vocabulary = Vocabulary(issue, commonness)
    files = survey(view, issue, vocabulary)
    promise = np.sum([weight * files.signals[name] for name, weight in _PROMISE.items()], axis=0)
    matching = (
        row for row in np.argsort(-promise) if files.signals["text_all"][row] or promise[row] > 0
    )
    readable = (row for row in matching if view.may_read(view.paths[files.documents[row]]))
    if not (rows := list(islice(readable, _FILES))):
        return None
    documents = [files.documents[row] for row in rows]
    paths = [view.paths[document] for document in documents]
    places, signals = read_places(view, issue, vocabulary, files, documents)
    signals |= {name: values[rows] for name, values in files.signals.items()}
    branches = _branches_in_code(places, paths)
    is_logic = np.minimum(branches / _BRANCHES_IN_LOGIC, 1)
    for name, values in places.signals.items():
        if not name.startswith(_ONLY_WITHIN_FILES):
            counted = values * is_logic if name.startswith("body_") else values
            signals[f"best_{name}"] = places.bodies.best_by_file(counted)
    of_places, of_files = link_signals(places, paths, promise[rows])
    places.signals.update(of_places)
    signals |= of_files | _logic_signals(places, branches)
    weights = vocabulary.weights[:, 0]
    known = float(weights[files.rarity > 0].sum() / max(1e-9, weights.sum()))
    overall = {
        "known": known,
        "issue_length": float(np.log1p(weights.sum())),
        "project_size": float(np.log(len(files.documents))) / 3,
    }
    return Candidates(documents, signals, places, overall)


def _branches_in_code(places: Places, paths: list[str]) -> Numbers:
    """An `if` outside a function is seldom logic, if a grammar has found the functions."""
    has_grammar = np.array([suffix_of(path) in BY_SUFFIX for path in paths])
    is_code = np.where(has_grammar[places.files], places.signals["is_callable"], 1)
    branches: Numbers = np.expm1(places.signals["branches"] * 2) * is_code
    return branches


def _logic_signals(places: Places, by_place: Numbers) -> Signals:
    """A file that only declares or documents what an issue names is seldom the one to change."""
    branches = np.bincount(places.files, by_place)
    sizes = np.bincount(places.files, np.diff(places.bodies.bounds)).clip(1)
    return {
        "logic": np.log1p(branches) / 2,
        "has_logic": np.minimum(branches, 4) / 2,
        "logic_share": relative(np.sqrt(branches / sizes)),
    }
