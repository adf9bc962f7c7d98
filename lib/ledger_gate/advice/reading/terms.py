"""Finding the vocabulary's terms in a clause."""

# ruff: noqa: SIM905 (the formatter would give each word of a list a line)
from msgspec import Struct

from ledger_gate.advice.reading.clauses import Clause
from ledger_gate.advice.reading.vocabulary import Term, forms_of, terms_starting_with, vocabulary

_OUTRIGHT = 6
# A gap holds adjectives and names. Past one of these, the next word belongs to another phrase.
_PHRASE_ENDS = frozenset(
    "to for in on of from so when if that which where at into by as because after before "
    "about or".split()
)
WIDE, ERRAND, SEEN, UNSEEN, SOURCE = "wide", "errand", "seen", "unseen", "source"
MARKS = (WIDE, ERRAND, SEEN, UNSEEN, SOURCE)  # these say something of a task, and use up no word
_ASIDE, _SETTLED = "aside", "settled"


class Hit(Struct, frozen=True):
    term: Term
    in_name: bool  # one of its words is only part of an identifier


class Reading(Struct, frozen=True):
    hits: list[Hit]
    wanted: int  # how many of the clause's words come before what it rules out


def read_clause(clause: Clause) -> Reading:
    finder = _Finder(clause)
    hits: list[Hit] = []
    taken: set[int] = set()
    for place, forms in enumerate(finder.forms):
        best: Term | None = None
        best_places: list[int] = []
        for term, places in finder.starting_at(place) if forms else ():
            if term.section in (_SETTLED, _ASIDE):
                return Reading(hits, place) if term.section == _ASIDE else Reading([], 0)
            if term.section in MARKS:
                hits.append(Hit(term, place in clause.in_names))
            elif places[-1] in taken or (term.rest and finder.is_claimed(places[-1], term.section)):
                continue
            elif best is None or _reach(term) > _reach(best):
                best, best_places = term, places
        if best:
            hits.append(Hit(best, not clause.in_names.isdisjoint(best_places)))
            taken.update(best_places)
    return Reading(hits, len(clause.words))


def _reach(term: Term) -> tuple[int, bool, bool, int]:
    """A longer term says more. Of single words, the first found is the most exact form."""
    return len(term.rest), term.opens_clause, not term.weight, term.weight if term.rest else 0


class _Finder:
    def __init__(self, clause: Clause) -> None:
        self._clause = clause
        self.forms = [forms_of(word) for word in clause.words]
        for place, word in clause.in_capitals.items():
            if place < len(self.forms) and word in vocabulary().words:
                self.forms[place] = (word, *self.forms[place])
        self._present = {form for forms in self.forms for form in forms}

    def starting_at(self, start: int) -> list[tuple[Term, list[int]]]:
        """Each term that starts here, with the places of its words."""
        terms: list[Term] = []
        for form in self.forms[start]:
            starting = terms_starting_with(form)
            terms += starting.alone
            for last in sorted(starting.by_last_word.keys() & self._present):
                terms += starting.by_last_word[last]
        return [(term, places) for term in terms if (places := self._match(term, start))]

    def is_claimed(self, place: int, section: str) -> bool:
        """Whether the word starts a phrase of another meaning, as in "write a migration guide"."""
        return any(
            term.rest
            and not term.rest[0][0]
            and term.section not in (section, _ASIDE, _SETTLED, *MARKS)
            and (term.weight == 0 or term.weight >= _OUTRIGHT)
            for term, _ in self.starting_at(place)
        )

    def _match(self, term: Term, start: int) -> list[int] | None:
        words = self._clause.words
        if term.opens_clause and (start != self._clause.verb or words[start] not in term.text):
            return None
        places = [start]
        for gap, choices in term.rest:
            for place in range(places[-1] + 1, min(places[-1] + gap + 2, len(words))):
                if not choices.isdisjoint(self.forms[place]):
                    break
                if words[place] in _PHRASE_ENDS:
                    return None
            else:
                return None
            places.append(place)
        return places
