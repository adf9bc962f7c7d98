"""The five kinds of trigger, and which of them a task fires."""

import re
from functools import lru_cache
from typing import Annotated, NamedTuple
from unicodedata import normalize

from msgspec import Meta

from ledger_gate.advice.fingerprint import Category, Fingerprint
from ledger_gate.advice.reading.clauses import words_in
from ledger_gate.advice.reading.vocabulary import base_forms
from ledger_gate.config.section import Section
from ledger_gate.config.snapshot import InvalidDocument
from ledger_gate.guard.rules.grammar import BadCondition
from ledger_gate.guard.rules.patterns import Regex, glob_as_regex

Phrases = Annotated[tuple[Annotated[str, Meta(max_length=200)], ...], Meta(max_length=200)]

# A shorter keyword would start too many other words: "auth" starts "author".
_SHORTEST_PREFIX = 5
_MOST_KEYWORDS = 3
_CATEGORY, _REGEX, _KEYWORD, _FILE, _RADIUS = 5, 3, 2, 2, 1


class Triggers(Section, frozen=True):
    keywords: Phrases = ()
    regex: Annotated[str, Meta(max_length=2000)] | None = None
    categories: tuple[Category, ...] = ()
    file_globs: Phrases = ()
    min_blast_radius: Annotated[int, Meta(ge=1)] | None = None


class Signal(NamedTuple):
    score: int
    why: str  # quotes the trigger and never the task, so it cannot carry pasted text
    is_guess: bool = False


def check_triggers(triggers: Triggers, place: str) -> None:
    for number, keyword in enumerate(triggers.keywords):
        if not _Keyword(keyword).can_fire:
            raise InvalidDocument(f"{keyword!r} holds no word", f"{place}.keywords[{number}]")
    try:
        _regex(triggers.regex or "")
    except BadCondition as error:
        raise InvalidDocument(str(error), f"{place}.regex") from None
    for number, glob in enumerate(triggers.file_globs):
        if not glob.strip():
            raise InvalidDocument("is blank", f"{place}.fileGlobs[{number}]")
        try:
            _glob(glob)
        except BadCondition:
            raise InvalidDocument("is not a valid glob", f"{place}.fileGlobs[{number}]") from None


def fired(triggers: Triggers, task: Fingerprint) -> list[Signal]:
    signals = []
    if task.category in triggers.categories:
        signals.append(Signal(_CATEGORY, f"{task.category} task", is_guess=not task.is_clear))
    words = task.spaced_words
    keywords = [
        one.text for one in _keywords(triggers.keywords) if one.start in words and one.is_in(task)
    ][:_MOST_KEYWORDS]
    if keywords:
        signals.append(Signal(_KEYWORD * len(keywords), f"matches {'/'.join(keywords)}"))
    if triggers.regex and _regex(triggers.regex).finds(task.text):
        signals.append(Signal(_REGEX, "matches its pattern"))
    for glob in triggers.file_globs if task.files else ():
        if any(map(_glob(glob).finds, task.files)):
            signals.append(Signal(_FILE, f"touches {glob}"))
            break
    if triggers.min_blast_radius and task.blast_radius >= triggers.min_blast_radius:
        signals.append(Signal(_RADIUS, f"blast radius {task.blast_radius}"))
    return signals


class _Keyword:
    def __init__(self, written: str) -> None:
        self.text = " ".join(normalize("NFKC", written).split()).rstrip(".")
        self._words = words_in(self.text)
        self._literal = _literal(self.text) if any(map(str.isalnum, self.text)) else None
        self.can_fire = bool(self._words or self._literal)
        # What the task's words must hold for a closer look to be worth it: " quer" for "queries".
        first = "" if self._literal or not self._words else self._words[0]
        self.start = f" {first[:-1] or first}"

    def is_in(self, task: Fingerprint) -> bool:
        if self._literal:
            return bool(self._literal.search(task.lowered))
        wanted = self._words
        return any(
            all(map(_is_word, task.words[start : start + len(wanted)], wanted))
            for start in range(len(task.words) - len(wanted) + 1)
            if task.words[start][0] == wanted[0][0]
        )


def _literal(keyword: str) -> re.Pattern[str] | None:
    """A pattern for a keyword that words cannot stand for: as words, "c++" and "c#" are "c"."""
    exact = re.escape(keyword.casefold())
    if not keyword.isascii():  # many scripts put no space between words
        return re.compile(exact)
    if not any(mark in keyword for mark in "+#."):
        return None
    # With the text first, the search is as quick as one for a substring.
    before = rf"(?<![a-z0-9]{exact})" if keyword[0].isalnum() else ""
    after = r"(?![a-z0-9])" if keyword[-1].isalnum() else ""
    return re.compile(exact + before + after)


@lru_cache(maxsize=1024)
def _keywords(written: tuple[str, ...]) -> list[_Keyword]:
    return [_Keyword(keyword) for keyword in written]


def _is_word(typed: str, wanted: str) -> bool:
    is_prefix = len(wanted) >= _SHORTEST_PREFIX and typed.startswith(wanted)
    return is_prefix or wanted in base_forms(typed)


@lru_cache(maxsize=4096)
def _regex(pattern: str) -> Regex:
    return Regex(pattern)


@lru_cache(maxsize=4096)
def _glob(glob: str) -> Regex:
    """A task may name a file from any folder, so a glob matches at any depth."""
    return Regex(glob_as_regex(f"**/{glob.strip().removeprefix('./').lstrip('/')}"))
