"""Reads a question as weighted search terms."""

from dataclasses import dataclass
from itertools import pairwise

from ledger_gate.ledger import terms
from ledger_gate.ledger.view import View, quoted

_MAX_TERMS = 24

_STOP_WORDS = frozenset(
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


@dataclass(frozen=True)
class Question:
    weights: dict[str, float]
    """The terms that occur in the project, weighted by rarity. The weights add up to one."""
    pairs: list[tuple[str, str]]
    """Neighbouring terms."""
    identifiers: list[str]
    """The whole terms of words that are written like code."""
    unknown: list[str]
    """Words that occur nowhere in the project."""
    known_share: float


def read_question(view: View, text: str) -> Question:
    every_word = terms.words(text)
    words = [word for word in every_word if word.lower() not in _STOP_WORDS] or every_word
    weights = _raw_weights(every_word, words)
    known = {
        term: view.rarity(term) * weight
        for term, weight in weights.items()
        if view.count(quoted(term))
    }
    known = dict(sorted(known.items(), key=lambda item: -item[1])[:_MAX_TERMS])
    total = sum(known.values())
    sequence = [part for word in words for part in terms.parts(word)]
    telling = [word for word in words if terms.whole(word) not in _TASK_WORDS] or words
    unknown = [word for word in telling if not _is_known(view, word)]
    return Question(
        weights={term: weight / total for term, weight in known.items()},
        pairs=[pair for pair in dict.fromkeys(pairwise(sequence)) if known.keys() >= set(pair)],
        identifiers=[
            terms.whole(word)
            for word in words
            if len(terms.parts(word)) > 1 or (word[0].isupper() and not text.startswith(word))
        ],
        unknown=list(dict.fromkeys(unknown)),
        known_share=1 - len(unknown) / max(1, len(telling)),
    )


def _is_known(view: View, word: str) -> bool:
    parts = terms.parts(word)
    return bool(view.count(quoted(terms.whole(word)))) or all(
        view.count(quoted(part)) for part in parts
    )


def _raw_weights(every_word: list[str], words: list[str]) -> dict[str, float]:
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
