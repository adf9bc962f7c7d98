"""Orders files and their places by their signals, and says how sure that order is.

The weights are data, written by `python -m bench ledger_issues_fit`.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import msgspec
import numpy as np

from ledger_gate.ledger.issues.candidates import Candidates
from ledger_gate.ledger.issues.counting import Integers, Numbers
from ledger_gate.ledger.issues.file_signals import Signals
from ledger_gate.ledger.lanes.hit import SURE_FILES

_CITED_FILES = 5  # each of these gets a place before any file gets a second one


class Network(msgspec.Struct):
    """Weighted sums of signals. The first counts as it is, and each other one only above zero."""

    weights: dict[str, list[float]]
    biases: list[float]
    outputs: list[float]


class Model(msgspec.Struct):
    file: Network
    place: Network
    relevance: dict[str, float]
    """For the chance that a text is about this project's code at all."""
    accuracy: dict[str, float]
    """For the chance that the ranking of such a text is right."""
    commonness: dict[str, float]
    """The share of issues that have a term, for the terms that issues of any project have."""


class Ranking(NamedTuple):
    files: Numbers
    """The chance that each file is the one to change."""
    places: Numbers


@cache
def shipped_model() -> Model:
    data = files("ledger_gate.ledger.issues").joinpath("model.json").read_bytes()
    return msgspec.json.decode(data, type=Model)


def rank(model: Model, candidates: Candidates) -> Ranking:
    by_file = _odds(model.file, candidates.signals)
    by_file /= by_file.sum()
    owners = candidates.places.files
    within = _odds(model.place, candidates.places.signals)
    return Ranking(by_file, by_file[owners] * within / np.bincount(owners, within)[owners])


def best_places(ranking: Ranking, owners: Integers, limit: int) -> list[int]:
    """The likeliest places, grouped by file, with the likeliest file first."""
    order = np.argsort(-ranking.places, kind="stable")
    best_files = np.argsort(-ranking.files, kind="stable")[
        : max(min(limit, _CITED_FILES), limit // 2)
    ]
    leading = [order[owners[order] == file][0] for file in best_files]
    chosen = list(dict.fromkeys(map(int, [*leading, *order[:limit]])))[:limit]
    return sorted(chosen, key=lambda row: (-ranking.files[owners[row]], -ranking.places[row]))


def evidence(candidates: Candidates, ranking: Ranking) -> dict[str, float]:
    """How far the best files stand out, and how much speaks for the first one by itself."""
    order = np.argsort(-ranking.files)
    share = min(0.99, float(ranking.files[order[:SURE_FILES]].sum()))
    return {
        "constant": 1,
        "lead": float(np.log(share / (1 - share))),
        **candidates.overall,
        **{name: float(values[order[0]]) for name, values in candidates.signals.items()},
    }


def confidence(model: Model, candidates: Candidates, ranking: Ranking) -> float:
    known = evidence(candidates, ranking)
    return _chance(model.relevance, known) * _chance(model.accuracy, known)


def _chance(weights: dict[str, float], known: dict[str, float]) -> float:
    score = sum(weight * known[name] for name, weight in weights.items())
    return float(1 / (1 + np.exp(-score)))


def _odds(network: Network, signals: Signals) -> Numbers:
    rows = np.array([signals[name] for name in network.weights], float)
    # Unlike a product of matrices, this starts no threads and takes no buffers for them.
    sums = np.einsum("sr,su->ur", rows, np.array([*network.weights.values()]))
    sums += np.array(network.biases)[:, None]
    sums[1:] = sums[1:].clip(0)
    scores = np.einsum("ur,u->r", sums, np.array(network.outputs))
    odds: Numbers = np.exp(scores - scores.max())
    return odds
