"""How well the text of each place fits an issue, with its code and its comments told apart."""

import numpy as np

from ledger_gate.ledger import terms
from ledger_gate.ledger.issues.bodies import FIRST_TERM_CODE, Bodies, Matches
from ledger_gate.ledger.issues.counting import (
    Counts,
    Integers,
    Numbers,
    Vocabulary,
    distinct,
    relative,
)
from ledger_gate.ledger.issues.file_signals import Signals, Survey

_BRANCH_WORDS = "if else elif elsif unless return while match switch case break continue"
_BRANCHES = np.array([ord(terms.code(term)) for term in terms.of_text(_BRANCH_WORDS)], np.uint32)
_NEARBY_LINES = 6


def body_signals(
    bodies: Bodies, matches: Matches, counts: Counts, vocabulary: Vocabulary, survey: Survey
) -> tuple[Signals, Signals]:
    """Those of the places, and those of their files."""
    at, rows, numbers = matches
    sizes = np.diff(bodies.bounds)
    comment_sizes = _comment_sizes(bodies)
    in_comment = bodies.is_comment[at]
    code = Counts.of(rows[~in_comment], numbers[~in_comment], sizes - comment_sizes)
    comments = Counts.of(rows[in_comment], numbers[in_comment], comment_sizes)
    weights = vocabulary.weights[:, :2] * survey.rarity[:, None]
    worth = weights[:, 0]
    ways = [vocabulary.weights[:, 0], worth * survey.clumping**2, worth * vocabulary.earliness]
    plain, clumped, early = counts.bm25(np.stack(ways, 1), 1.2, 0.6).T
    fits = {
        "plain": plain,
        "clumped": clumped,
        "early": early,
        "code": code.bm25(weights[:, :1], 1.2, 0.6)[:, 0],
        "comments": comments.bm25(weights[:, 1:], 1.2, 0.6)[:, 0],
        "nearby": _best_stretches(bodies, at, numbers, worth),
    }
    is_branch = np.isin(bodies.codes, _BRANCHES, kind="sort")  # a table would copy the codes
    branching = np.flatnonzero(is_branch & ~bodies.is_comment)
    branches = np.bincount(bodies.places_at(branching), None, len(sizes))
    of_places = {f"fit_{name}": bodies.within_files(values) for name, values in fits.items()}
    of_places["comment_share"] = np.sqrt(comment_sizes / sizes.clip(1))
    of_places["branches"] = np.log1p(branches) / 2
    of_files = {f"fit_{name}": relative(bodies.best_by_file(fit)) for name, fit in fits.items()}
    file_sizes = np.bincount(bodies.files, sizes).clip(1)
    of_files["code_share"] = np.sqrt(np.bincount(bodies.files, code.sizes) / file_sizes)
    of_files["branches"] = np.log1p(np.bincount(bodies.files, branches)) / 2
    return of_places, of_files


def _comment_sizes(bodies: Bodies) -> Numbers:
    # Summing the flags of each place would first widen them all to eight bytes.
    turns = np.flatnonzero(np.diff(bodies.is_comment, prepend=False, append=False))
    lengths = np.diff(turns, prepend=0) * (np.arange(len(turns)) % 2)
    before = np.interp(bodies.bounds, np.append(0, turns), np.append(0, np.cumsum(lengths)))
    sizes: Numbers = np.diff(before)
    return sizes


def _best_stretches(bodies: Bodies, at: Integers, numbers: Integers, worth: Numbers) -> Numbers:
    """The most that the different terms within a few lines of each place are worth."""
    starts = np.append(0, np.flatnonzero(bodies.codes < FIRST_TERM_CODE)[::_NEARBY_LINES] + 1)
    starts = distinct(np.concatenate([starts, bodies.bounds]))
    keys = distinct((starts.searchsorted(at, "right") - 1) * len(worth) + numbers)
    sums = np.bincount(keys // len(worth), worth[keys % len(worth)], len(starts) - 1)
    best = np.zeros(len(bodies.files))
    np.maximum.at(best, bodies.places_at(starts[:-1]), sums)
    return best
