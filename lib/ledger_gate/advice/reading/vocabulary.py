"""The terms of vocabulary.txt, and the forms under which a typed word can be one of them."""

from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

GAP = ".."
NUMBER = "#"

_WIDEST_GAP = 3
_SHORTEST_PREFIX = 5
_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"))


class Term(Struct, frozen=True, gc=False):
    section: str
    weight: int
    text: str
    rest: tuple[tuple[int, frozenset[str]], ...]  # for each later word, its gap and its choices
    opens_clause: bool


class Starting(Struct, frozen=True):
    """The terms that start with one word."""

    alone: list[Term] = []
    by_last_word: dict[str, list[Term]] = {}


class Vocabulary:
    """A command reads one task, so only the terms of the words that it meets are ever built."""

    def __init__(self, source: str) -> None:
        self._lines: list[tuple[str, int, str]] = []
        self._spellings: dict[str, list[str]] = {"mistyped": [], "swapped": []}
        section = ""
        for line in source.splitlines():
            if line.startswith("["):
                section = line[1:-1]
            elif line[:1].isdigit() and section in self._spellings:
                self._spellings[section] += line[3:].split(", ")
            elif line[:1].isdigit():
                self._lines.append((section, int(line[0]), line[3:]))
        self._spaced = [f" {line} ".replace("|", " ").replace(",", "") for *_, line in self._lines]
        self.words = set("".join(self._spaced).split())

    def starting_with(self, word: str) -> Starting:
        found, spaced = Starting(), f" {word} "
        lines = [self._lines[at] for at, words in enumerate(self._spaced) if spaced in words]
        for section, weight, line in lines:
            for text in line.split(", "):
                if word in text and word in text.removeprefix("^ ").partition(" ")[0].split("|"):
                    term = _term(section, weight, text)
                    for last in term.rest[-1][1] if term.rest else ():
                        found.by_last_word.setdefault(last, []).append(term)
                    if not term.rest:
                        found.alone.append(term)
        return found

    def forms(self, word: str) -> tuple[str, ...]:
        """The words of the vocabulary that this one can be, the most exact first."""
        if word.isdigit():
            return (word, NUMBER) if word in self.words else (NUMBER,)
        prefixes = (f"{word[:end]}*" for end in range(_SHORTEST_PREFIX, min(len(word), 16) + 1))
        found = tuple(form for form in (*base_forms(word), *prefixes) if form in self.words)
        if not found and (meant := self._corrected(word)) and meant != word:
            return self.forms(meant)
        return found

    def _corrected(self, word: str) -> str | None:
        for section, is_slip in (("mistyped", _one_slip), ("swapped", _one_swap)):
            for meant in self._spellings[section]:
                if meant[0] == word[0] and is_slip(word, meant):
                    return meant
        return None


def _term(section: str, weight: int, text: str) -> Term:
    words = text.removeprefix("^ ").split(" ")
    rest = tuple(
        (_WIDEST_GAP if before == GAP else 0, frozenset(word.split("|")))
        for before, word in pairwise(words)
        if word != GAP
    )
    return Term(section, weight, text, rest, text[0] == "^")


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary(Path(__file__).with_suffix(".txt").read_text("utf-8"))


@cache
def terms_starting_with(form: str) -> Starting:
    return vocabulary().starting_with(form)


@lru_cache(maxsize=16_384)
def forms_of(word: str) -> tuple[str, ...]:
    return vocabulary().forms(word)


def base_forms(word: str) -> list[str]:
    """The word, and what it may be an inflection of.

    A stemmer cuts too deep here: it makes one word of "responsive" and "response", of
    "authorization" and "author", and of "accessibility" and "access".
    """
    found = [word]
    for ending, restored in _ENDINGS:
        stem = word.removesuffix(ending)
        if stem != word and len(stem + restored) > 2:
            found.append(stem + restored)
            if ending in ("ed", "ing") and stem[-1] == stem[-2]:
                found.append(stem[:-1])
    return found


def _differing(typed: str, meant: str) -> tuple[str, str]:
    """Both words from their first difference on."""
    same = 0
    while same < min(len(typed), len(meant)) and typed[same] == meant[same]:
        same += 1
    return typed[same:], meant[same:]


def _one_swap(typed: str, meant: str) -> bool:
    if len(typed) != len(meant):
        return False
    typed, meant = _differing(typed, meant)
    return typed[1::-1] + typed[2:] == meant


def _one_slip(typed: str, meant: str) -> bool:
    if abs(len(typed) - len(meant)) > 1:
        return False
    typed, meant = _differing(typed, meant)
    return typed[1:] in (meant, meant[1:]) or typed == meant[1:] or _one_swap(typed, meant)
