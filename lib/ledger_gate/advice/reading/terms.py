"""Finding the vocabulary's terms in a clause."""

# ruff: noqa: SIM905 (the formatter would give each word of a list a line)
from msgspec import Struct

from ledger_gate.advice.reading.clauses import Clause
from ledger_gate.advice.reading.vocabulary import GAP, Term, forms_of, vocabulary

_WIDEST_GAP = 3
# A gap holds adjectives and names. Past one of these, the next word belongs to another phrase.
_PHRASE_ENDS = frozenset(
    "to for in on of from so when if that which where at into by as because after before "
    "about or".split()
)
_ASIDE, _SETTLED, _WIDE = "aside", "settled", "wide"

Forms = list[tuple[str, ...]]


class Hit(Struct, frozen=True):
    term: Term
    place: int


class Reading(Struct, frozen=True):
    hits: list[Hit]
    wanted: int  # how many of the clause's words come before what it rules out


def read_clause(clause: Clause) -> Reading:
    forms = [forms_of(word) for word in clause.words]
    index = vocabulary().by_first_word
    hits: list[Hit] = []
    taken: set[int] = set()
    for place, word_forms in enumerate(forms):
        best: Term | None = None
        best_places: list[int] = []
        for term in (term for form in word_forms for term in index.get(form, ())):
            places = _match(term, place, clause, forms)
            if places is None:
                continue
            if term.section in (_SETTLED, _ASIDE):
                return Reading(hits, place) if term.section == _ASIDE else Reading([], 0)
            if term.section == _WIDE:
                hits.append(Hit(term, place))
            elif places[-1] not in taken and (best is None or _reach(term) > _reach(best)):
                best, best_places = term, places
        if best and (place not in taken or best.rest):
            hits.append(Hit(best, place))
            taken.update(best_places)
    return Reading(hits, len(forms))


def _reach(term: Term) -> int:
    return 2 * (len(term.rest) - term.rest.count(GAP)) + term.opens_clause


def _match(term: Term, start: int, clause: Clause, forms: Forms) -> list[int] | None:
    """The places of the term's words, if it starts here."""
    if term.opens_clause and start != clause.verb:
        return None
    places, slack = [start], 0
    for wanted in term.rest:
        if wanted == GAP:
            slack = _WIDEST_GAP
            continue
        choices = wanted.split("|")
        for place in range(places[-1] + 1, min(places[-1] + slack + 2, len(forms))):
            if any(form in choices for form in forms[place]):
                break
            if clause.words[place] in _PHRASE_ENDS:
                return None
        else:
            return None
        places.append(place)
        slack = 0
    return places
