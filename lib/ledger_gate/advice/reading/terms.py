"""Finding the vocabulary's terms in a clause."""

# ruff: noqa: SIM905 (the formatter would give each word of a list a line)
from msgspec import Struct

from ledger_gate.advice.reading.clauses import Clause
from ledger_gate.advice.reading.vocabulary import GAP, Term, forms_of, vocabulary

_WIDEST_GAP = 3
_OUTRIGHT = 6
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
    for place in clause.in_capitals.intersection(range(len(forms))):
        forms[place] = (clause.words[place].upper(), *forms[place])
    hits: list[Hit] = []
    taken: set[int] = set()
    for place, word_forms in enumerate(forms):
        best: Term | None = None
        best_places: list[int] = []
        for term, places in _starting_at(place, clause, forms) if word_forms else ():
            if term.section in (_SETTLED, _ASIDE):
                return Reading(hits, place) if term.section == _ASIDE else Reading([], 0)
            if term.section == _WIDE:
                hits.append(Hit(term, place))
            elif places[-1] in taken or (
                term.rest and _is_claimed(places[-1], term.section, clause, forms)
            ):
                continue
            elif best is None or _reach(term) > _reach(best):
                best, best_places = term, places
        if best and (place not in taken or best.rest):
            hits.append(Hit(best, place))
            taken.update(best_places)
    return Reading(hits, len(forms))


def _starting_at(place: int, clause: Clause, forms: Forms) -> list[tuple[Term, list[int]]]:
    index = vocabulary().by_first_word
    terms = (term for form in forms[place] for term in index.get(form, ()))
    return [(term, places) for term in terms if (places := _match(term, place, clause, forms))]


def _is_claimed(place: int, section: str, clause: Clause, forms: Forms) -> bool:
    """Whether the word starts a phrase of another meaning, as in "write a migration guide"."""
    return any(
        term.rest[:1] not in ([], [GAP])
        and term.section not in (section, _ASIDE, _SETTLED, _WIDE)
        and (term.weight == 0 or term.weight >= _OUTRIGHT)
        for term, _ in _starting_at(place, clause, forms)
    )


def _reach(term: Term) -> int:
    return 2 * (len(term.rest) - term.rest.count(GAP)) + term.opens_clause


def _match(term: Term, start: int, clause: Clause, forms: Forms) -> list[int] | None:
    """The places of the term's words, if it starts here."""
    if term.opens_clause and (start != clause.verb or clause.words[start] not in term.text):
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
