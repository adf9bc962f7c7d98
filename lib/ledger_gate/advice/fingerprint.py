"""One classification of a task, from which routing and personas both follow."""

from enum import StrEnum
from unicodedata import normalize

from msgspec import Struct

from ledger_gate.advice.reading.clauses import Clause, clauses_in
from ledger_gate.advice.reading.files import files_in, sign_of
from ledger_gate.advice.reading.terms import read_clause


class Category(StrEnum):
    """In the order that breaks a tie."""

    SECURITY = "security"
    SQL = "sql"
    PERF = "perf"
    TEST = "test"
    DOCS = "docs"
    UI = "ui"
    GENERAL = "general"


class Fingerprint(Struct, frozen=True):
    category: Category
    files: list[str]
    context_tokens: int
    blast_radius: int
    text: str  # the part of the task that was read
    words: list[str]  # its words, less those that name what is not wanted


# What is asked stands before or after a long paste, not inside it.
_HEAD, _TAIL = 3000, 2000
_SEARCHED_FOR_FILES = 20_000
_CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_FILE = 2000

_GENERAL_START, _GENERAL_SHARE = 1.65, 0.25
_EACH_FURTHER_SIGN = 0.6
_PASTED, _IN_A_NAME, _LATER_CLAUSE, _AFTERTHOUGHT = 0.55, 0.5, 0.85, 0.2
_SUBJECT, _UNMISTAKABLE = 0.5, 4
_DELIVERABLES = (Category.TEST, Category.DOCS)
_WIDE = "wide"

Signs = dict[str, dict[str, float]]  # by section, then by term


def fingerprint(task: str) -> Fingerprint:
    text = normalize("NFKC", _ends(task, _HEAD, _TAIL))
    signs: Signs = {}
    words: list[str] = []
    for place, clause in enumerate(clauses_in(text)):
        words += _weigh(clause, _LATER_CLAUSE if place else 1, signs)
    files = files_in(_ends(task, _SEARCHED_FOR_FILES, _TAIL))
    return Fingerprint(
        category=max(Category, key=lambda category: _score(category, signs)),
        files=files,
        context_tokens=-(-len(task) // _CHARACTERS_PER_TOKEN) + _TOKENS_PER_FILE * len(files),
        blast_radius=len(files) + int(sum(signs.get(_WIDE, {}).values())),
        text=text,
        words=words,
    )


def _ends(task: str, first: int, last: int) -> str:
    if len(task) <= first + last:
        return task
    # Cutting a word in two could make another: "test" of "latest".
    head = task[:first].rpartition(" ")[0] or task[:first]
    tail = task[-last:].partition(" ")[2] or task[-last:]
    # Every fence is closed in the end, so an odd number in the tail means that it starts in one.
    was_open, is_open = head.count("```") % 2, tail.count("```") % 2
    return head + ("\n" if was_open == is_open else "\n```\n") + tail


def _weigh(clause: Clause, share: float, signs: Signs) -> list[str]:
    """Add the clause's signs, and return the words of what it asks for."""

    def note(section: str, term: str, strength: float) -> None:
        held = signs.setdefault(section, {})
        held[term] = max(held.get(term, 0), strength)

    reading = read_clause(clause)
    deliverable = ""
    for hit in reading.hits:
        section, weight = hit.term.section, hit.term.weight
        in_name = hit.place in clause.in_names
        if section == _WIDE:
            note(section, hit.term.text, 0 if clause.pasted or in_name else weight)
            continue
        strength = weight * share * _discount(clause, section, in_name)
        # In "a guide to rotating the keys", what follows the guide is only its subject.
        is_subject = deliverable not in ("", section)
        note(section, hit.term.text, strength * _SUBJECT if is_subject else strength)
        if section in _DELIVERABLES and weight >= _UNMISTAKABLE and not in_name:
            deliverable = deliverable or section
    if reading.wanted == len(clause.words):
        for section, weight in filter(None, map(sign_of, clause.files)):
            note(section, "a file", weight * share * _discount(clause, section, in_name=False))
    return clause.words[: reading.wanted]


def _discount(clause: Clause, section: str, in_name: bool) -> float:
    # "... and add tests" is how any task may end.
    if clause.added_on and section in _DELIVERABLES:
        return _AFTERTHOUGHT
    return (_PASTED if clause.pasted else 1) * (_IN_A_NAME if in_name else 1)


def _score(category: Category, signs: Signs) -> float:
    """Each further sign counts for less, so that a pile of hints cannot outvote the ask."""
    strongest_first = sorted(signs.get(category, {}).values(), reverse=True)
    total = sum(one * _EACH_FURTHER_SIGN**rank for rank, one in enumerate(strongest_first))
    return _GENERAL_START + _GENERAL_SHARE * total if category is Category.GENERAL else total
