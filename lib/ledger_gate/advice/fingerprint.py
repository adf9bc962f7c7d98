"""One classification of a task, from which routing and personas both follow."""

from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple
from unicodedata import normalize

from msgspec import Struct

from ledger_gate.advice.reading.clauses import Clause, clauses_in, summary_of
from ledger_gate.advice.reading.files import files_in, sign_of, without_frames
from ledger_gate.advice.reading.terms import (
    ERRAND,
    MARKS,
    SEEN,
    SOURCE,
    UNSEEN,
    WIDE,
    Reading,
    read_clause,
)


class Category(StrEnum):
    """In the order that breaks a tie."""

    SECURITY = "security"
    SQL = "sql"
    PERF = "perf"
    TEST = "test"
    DOCS = "docs"
    UI = "ui"
    GENERAL = "general"


class Fingerprint(Struct, frozen=True, dict=True):
    category: Category
    is_clear: bool  # work of that category is asked for, by more than a hint
    files: list[str]
    context_tokens: int
    blast_radius: int
    text: str  # the part of the task that was read
    words: list[str]  # its words, less those that name what is not wanted

    @cached_property
    def lowered(self) -> str:
        return " ".join(self.text.casefold().split())

    @cached_property
    def spaced_words(self) -> str:
        return f" {' '.join(self.words)}"


class _Sign(NamedTuple):
    section: str
    term: str
    strength: float


class _ReadClause(NamedTuple):
    words: list[str]  # those that name what is wanted
    signs: list[_Sign]


# What is asked stands before or after a long paste, not inside it.
_HEAD, _TAIL = 3000, 2000
_SEARCHED_FOR_FILES = 20_000
_CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_FILE = 2000

_GENERAL_START, _GENERAL_SHARE = 1.65, 0.25
_EACH_WORD, _MOST_BY_CHANCE = 0.05, 3
_EACH_FURTHER_SIGN = 0.6
_BACKGROUND = 0.6
_PASTED, _IN_A_NAME, _LATER_CLAUSE, _AFTERTHOUGHT = 0.55, 0.5, 0.85, 0.2
_SUBJECT, _UNMISTAKABLE = 0.5, 4
_DELIVERABLES = (Category.TEST, Category.DOCS)
_CLEAR = 3
_HINT = 1
_UI_IF_SEEN, _UI_UNLESS_UNSEEN = "ui if seen", "ui unless unseen"


def fingerprint(task: str) -> Fingerprint:
    text = normalize("NFKC", _ends(task, _HEAD, _TAIL))
    whole = _read(text)
    # Every plan has steps for tests and docs. Its opening says what the work is.
    category, is_clear = _category_of(
        _opening(*summary) if (summary := summary_of(text)) else whole
    )
    searched = _ends(task, _SEARCHED_FOR_FILES, _TAIL)
    files = files_in(searched)
    outside_traces = without_frames(searched)
    touched = files if outside_traces == searched else files_in(outside_traces)
    return Fingerprint(
        category=category,
        is_clear=is_clear,
        files=files,
        context_tokens=-(-len(task) // _CHARACTERS_PER_TOKEN) + _TOKENS_PER_FILE * len(files),
        blast_radius=len(touched) + int(sum(_strengths(WIDE, _signs_of(whole)))),
        text=text,
        words=[word for clause in whole for word in clause.words],
    )


def _read(text: str, first: float = 1, later: float = _LATER_CLAUSE) -> list[_ReadClause]:
    found = []
    for place, clause in enumerate(clauses_in(text)):
        reading = read_clause(clause)
        signs = list(_signs_in(clause, reading, later if place else first))
        found.append(_ReadClause(clause.words[: reading.wanted], signs))
    return found


def _opening(title: str, paragraph: str) -> list[_ReadClause]:
    return _read(title, later=1) + _read(paragraph, _BACKGROUND, _BACKGROUND)


def _signs_of(clauses: list[_ReadClause]) -> list[_Sign]:
    return _in_context([sign for clause in clauses for sign in clause.signs])


def _category_of(clauses: list[_ReadClause]) -> tuple[Category, bool]:
    """The category, and whether it is clear."""
    signs = _signs_of(clauses)
    scores = {category: _score(category, signs) for category in Category}
    # The longer a text, the more terms it holds by chance.
    chance = min(_EACH_WORD * sum(len(clause.words) for clause in clauses), _MOST_BY_CHANCE)
    scores[Category.GENERAL] += chance
    category = max(Category, key=scores.__getitem__)
    asked = [one for one in clauses if all(sign.section != ERRAND for sign in one.signs)]
    return category, category is Category.GENERAL or _score(category, _signs_of(asked)) >= _CLEAR


def _ends(task: str, first: int, last: int) -> str:
    if len(task) <= first + last:
        return task
    # Cutting a word in two could make another: "test" of "latest".
    head = task[:first].rpartition(" ")[0] or task[:first]
    tail = task[-last:].partition(" ")[2] or task[-last:]
    # Every fence is closed in the end, so an odd number in the tail means that it starts in one.
    was_open, is_open = head.count("```") % 2, tail.count("```") % 2
    return head + ("\n" if was_open == is_open else "\n```\n") + tail


def _signs_in(clause: Clause, reading: Reading, share: float) -> Iterator[_Sign]:
    deliverable = ""
    for hit in reading.hits:
        section, weight, in_name = hit.term.section, hit.term.weight, hit.in_name
        if section in MARKS:
            if not clause.pasted and not in_name:
                yield _Sign(section, hit.term.text, weight)
            continue
        strength = weight * share * _discount(clause, section, in_name)
        # In "a guide to rotating the keys", what follows the guide is only its subject.
        is_subject = deliverable not in ("", section)
        yield _Sign(section, hit.term.text, strength * _SUBJECT if is_subject else strength)
        if section in _DELIVERABLES and weight >= _UNMISTAKABLE and not in_name:
            deliverable = deliverable or section
    is_source = any(hit.term.section == SOURCE for hit in reading.hits)
    if reading.wanted == len(clause.words):
        for section, weight in filter(None, map(sign_of, clause.files)):
            strength = weight * share * _discount(clause, section, in_name=False)
            if not (is_source and section == Category.DOCS):
                yield _Sign(section, "a file", strength)


def _in_context(signs: list[_Sign]) -> list[_Sign]:
    """Buttons are rounded, and so are refunds. The rest of the task tells which sense is meant."""
    sections = {sign.section for sign in signs if sign.strength or sign.section in MARKS}
    visual: tuple[str, ...] = ()
    if SEEN in sections or any(strength > _HINT for strength in _strengths(Category.UI, signs)):
        visual = (_UI_IF_SEEN, _UI_UNLESS_UNSEEN)
    elif sections.isdisjoint((UNSEEN, Category.GENERAL)):
        visual = (_UI_UNLESS_UNSEEN,)
    return [
        sign._replace(section=Category.UI) if sign.section in visual else sign for sign in signs
    ]


def _discount(clause: Clause, section: str, in_name: bool) -> float:
    # "... and add tests" is how any task may end.
    if clause.added_on and section in _DELIVERABLES:
        return _AFTERTHOUGHT
    return (_PASTED if clause.pasted else 1) * (_IN_A_NAME if in_name else 1)


def _strengths(section: str, signs: list[_Sign]) -> list[float]:
    """One for each term, however often it stands, and the strongest first."""
    by_term: dict[str, float] = {}
    for sign in signs:
        if sign.section == section:
            by_term[sign.term] = max(by_term.get(sign.term, 0), sign.strength)
    return sorted(by_term.values(), reverse=True)


def _score(category: Category, signs: list[_Sign]) -> float:
    """Each further sign counts for less, so that a pile of hints cannot outvote the ask."""
    strengths = _strengths(category, signs)
    total = sum(one * _EACH_FURTHER_SIGN**rank for rank, one in enumerate(strengths))
    return _GENERAL_START + _GENERAL_SHARE * total if category is Category.GENERAL else total
