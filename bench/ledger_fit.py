"""Fits the ranking weights of the ledger to labelled queries. Each file counts equally."""

import argparse
import math
import os
import tempfile
from collections import Counter
from operator import mul

from bench.ledger import add_data_arguments, read_queries
from ledger_gate.ledger import api
from ledger_gate.ledger.lanes import words
from ledger_gate.ledger.lanes.ranking import WEIGHTS

DECAY = 1e-4
MOMENTUM = 0.9
STEP = 2


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench ledger_fit", description=__doc__)
    add_data_arguments(parser)
    parser.add_argument("--steps", type=int, default=200)
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()
        os.environ["HOME"] = home
        cases = list(ranked_cases(read_queries(options.queries, options.trees)))
    names = sorted(
        {name for _, ranked in cases for one in ranked for name in one.signals} - {"source"}
    )
    sizes = Counter(query["set"] for query, _ in cases)
    examples = [
        (
            1 / sizes[query["set"]] / len(sizes),
            [[one.signals.get(name, 0) for name in names] for one in ranked],
            [label_of(one.path, query) for one in ranked],
        )
        for query, ranked in cases
    ]
    weights = descend([WEIGHTS.get(name, 0) for name in names], examples, options.steps)
    print(
        "WEIGHTS =",
        WEIGHTS | {name: round(weight, 1) for name, weight in zip(names, weights, strict=True)},
    )


def label_of(path, query):
    """A query made from a commit may also list the `tests` that the commit changed."""
    return 1 if path in query["labels"] else 0.12 * (path in query.get("tests", ()))


def ranked_cases(by_tree):
    """Each query that was ranked as words and has a right answer among its candidates."""
    rank, ranked = words.rank, []

    def rank_and_keep(*arguments):
        ranked[:] = rank(*arguments)
        return ranked

    words.rank = rank_and_keep
    for tree, queries in by_tree.items():
        while api.query("index", str(tree)).pending:
            pass
        for query in queries:
            ranked.clear()
            api.query(query["query"], str(tree), limit=20)
            if any(one.path in query["labels"] for one in ranked):
                yield query, list(ranked)


def descend(weights, examples, steps):
    """Minimises the cross-entropy between a softmax of the scores and the labels."""
    velocity = [0] * len(weights)
    for _ in range(steps):
        gradient = [2 * DECAY * weight for weight in weights]
        for importance, rows, labels in examples:
            odds = [math.exp(sum(map(mul, weights, row))) for row in rows]
            total, right = sum(odds), sum(labels)
            errors = [odd / total - label / right for odd, label in zip(odds, labels, strict=True)]
            for number, column in enumerate(zip(*rows, strict=True)):
                gradient[number] += importance * sum(map(mul, errors, column))
        velocity = [
            MOMENTUM * old - STEP * new for old, new in zip(velocity, gradient, strict=True)
        ]
        weights = [weight + change for weight, change in zip(weights, velocity, strict=True)]
    return weights
