"""Reads a question as weighted search terms."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise

from ledger_gate.ledger import terms
from ledger_gate.ledger.view import View, quoted

_MAX_WORDS = 150
_MAX_TERMS = 20

STOP_WORDS = frozenset(
    terms.words(
        """a about an and are as at be been being but by can could did do does doesn don for from
        had has have how i if in into is isn it its like me my no not of on onto or our s should so
        such t than that the their them then there these they this those to was we were what when
        where whether which while who why will with would you your"""
    )
)
# They say what is to be done with the code, or are said of any code, so they hardly locate it.
_TASK_WORDS = frozenset(
    terms.of_text(
        """add allow also avoid bug change chore code correct defined ensure feat find fix implement
        improve instead issue logic make more new now only properly refactor remove some support
        unnecessary unused update use via work"""
    )
)
_TASK_WEIGHT = 0.3
_PART_WEIGHT = 0.6
_JOINED_WEIGHT = 0.6
_HOW = re.compile(r"(?:how|where|what|why|which)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Question:
    even: dict[str, float]
    """The terms that occur in the project. The weights add up to one."""
    rare: dict[str, float]
    """The same terms, with more weight on those that few source files have."""
    codes: dict[str, str]
    """The same terms, by their codes."""
    said: frozenset[str]
    """Every term, whether or not it occurs."""
    pairs: dict[str, float]
    """The codes of neighbouring terms, with the weight of both."""
    asks_how: bool
    unknown: list[str]
    """Words that occur nowhere in the project."""
    known_share: float


def read_question(view: View, text: str) -> Question:
    every_word = terms.words(text)[:_MAX_WORDS]
    words = [word for word in every_word if word.lower() not in STOP_WORDS] or every_word
    weights = _weights(every_word, words)
    rare = {term: weight * _rarity(view, term) for term, weight in weights.items()}
    kept = sorted(filter(rare.get, rare), key=lambda term: -rare[term])[:_MAX_TERMS]
    rare = _shares({term: rare[term] for term in kept})
    sequence = [part for word in words for part in terms.parts(word)]
    telling = [word for word in words if terms.whole(word) not in _TASK_WORDS] or words
    unknown = [word for word in telling if not _is_known(view, word)]
    return Question(
        even=_shares({term: weights[term] for term in kept}),
        rare=rare,
        codes={terms.code(term): term for term in rare},
        said=frozenset(weights),
        pairs={
            terms.code(first) + terms.code(second): rare[first] + rare[second]
            for first, second in pairwise(sequence)
            if first in rare and second in rare
        },
        asks_how=bool(_HOW.match(text)),
        unknown=list(dict.fromkeys(unknown)),
        known_share=1 - len(unknown) / max(1, len(telling)),
    )


def _weights(every_word: list[str], words: list[str]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for first, second in pairwise(every_word):
        if first in words and second in words:
            weights[terms.whole(first + second)] = _JOINED_WEIGHT
    for word in words:
        parts = terms.parts(word)
        if len(parts) > 1:
            weights.update({part: max(_PART_WEIGHT, weights.get(part, 0)) for part in parts})
        if parts:
            term = terms.whole(word)
            weights[term] = _TASK_WEIGHT if term in _TASK_WORDS else 1.0
    return weights


def _rarity(view: View, term: str) -> float:
    count = view.count(quoted(term))
    if not count.files:
        return 0
    return math.log(1 + (len(view.source) - count.source + 0.5) / (count.source + 0.5))


def _is_known(view: View, word: str) -> bool:
    spellings = [terms.whole(word)], terms.parts(word)
    return any(all(map(view.has, found)) for found in spellings)


def _shares(weights: dict[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    return {term: weight / total for term, weight in weights.items()}
