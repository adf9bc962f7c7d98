"""The five kinds of trigger, and which of them a task fires."""

from functools import lru_cache
from typing import Annotated, NamedTuple

from msgspec import Meta

from ledger_gate.advice.fingerprint import Category, Fingerprint
from ledger_gate.advice.reading.clauses import words_in
from ledger_gate.advice.reading.vocabulary import base_forms
from ledger_gate.guard.rules.grammar import BadCondition
from ledger_gate.guard.rules.patterns import Regex, glob_as_regex
from ledger_gate.policy.section import Section
from ledger_gate.policy.snapshot import InvalidDocument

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


def check_triggers(triggers: Triggers, place: str) -> None:
    for key, phrases in (("keywords", triggers.keywords), ("fileGlobs", triggers.file_globs)):
        for number, phrase in enumerate(phrases):
            if not phrase.strip() or not phrase.isprintable():
                raise InvalidDocument("expected one line of text", f"{place}.{key}[{number}]")
    for number, keyword in enumerate(triggers.keywords):
        if not words_in(keyword):
            raise InvalidDocument(f"{keyword!r} holds no word", f"{place}.keywords[{number}]")
    try:
        _regex(triggers.regex or "")
    except BadCondition as error:
        raise InvalidDocument(str(error), f"{place}.regex") from None
    for number, glob in enumerate(triggers.file_globs):
        try:
            _glob(glob)
        except BadCondition:
            raise InvalidDocument("not a valid glob", f"{place}.fileGlobs[{number}]") from None


def fired(triggers: Triggers, task: Fingerprint, spaced_words: str) -> list[Signal]:
    """`spaced_words` is the task's words, each with a space before it."""
    signals = []
    if task.category in triggers.categories:
        signals.append(Signal(_CATEGORY, f"{task.category} task"))
    keywords = [
        keyword
        for keyword, start in _keyword_starts(triggers.keywords)
        if start in spaced_words and _holds(keyword, task)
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


@lru_cache(maxsize=1024)
def _keyword_starts(keywords: tuple[str, ...]) -> list[tuple[str, str]]:
    """With each keyword, text that the task's words must hold for it to be worth a closer look."""
    firsts = (words_in(keyword)[0] for keyword in keywords)
    starts = (f" {first[: max(len(first) - 1, 1)]}" if first.isascii() else "" for first in firsts)
    return list(zip(keywords, starts, strict=True))


def _holds(keyword: str, task: Fingerprint) -> bool:
    if not keyword.isascii():  # many scripts put no space between words
        return keyword.casefold() in task.text.casefold()
    if any(mark in keyword for mark in "+#.") and keyword.lower() not in task.text.lower():
        return False  # as words, "c++" and "c#" are both "c"
    wanted = words_in(keyword)
    return any(
        all(map(_is_word, task.words[start : start + len(wanted)], wanted))
        for start in range(len(task.words) - len(wanted) + 1)
        if task.words[start][0] == wanted[0][0]
    )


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
