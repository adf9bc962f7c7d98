"""Picks the lane from the shape of the query."""

import re

from ledger_gate.ledger import terms
from ledger_gate.ledger.file_kinds import is_history, role_of
from ledger_gate.ledger.lanes import exact, named_file, symbol, words
from ledger_gate.ledger.lanes.hit import Found, Hit
from ledger_gate.ledger.lanes.signals import path_terms
from ledger_gate.ledger.syntax.definition import TYPE_KINDS
from ledger_gate.ledger.view import View, quoted

_QUOTED = re.compile(r"""(["'])(.+)\1""", re.DOTALL)
_BETWEEN_STRINGS = re.compile(r"""["'] \w+ ["']""")  # as in `"open" and "close"`
_SYMBOL = re.compile(
    r"(?:(?:class|def|fn|func|function|struct|interface|trait|enum) +)?"
    r"`?([$@]?(?:\w+(?:::|->|[.#\\]))*[$]?\w[\w-]*[?!]?)(?:\(\))?`?"
)
_FILE_NAME = re.compile(r"[^\s./]*[./]\S*|\w+file")
_MESSAGE_WORDS = 3
_NEAR_NAMES = 5
_CODE_MARKS = re.compile(r"[=(){}\[\]<>;%]|\w: ")


def search(view: View, query: str, limit: int) -> tuple[str, Found]:
    """The lane that answered, and what it found."""
    if match := _QUOTED.fullmatch(query):
        found = exact.search(view, match[2], limit)
        if found.hits or not _BETWEEN_STRINGS.search(match[2]):
            return "exact", found
    if _FILE_NAME.fullmatch(query) and (found := named_file.search(view, query, limit)).hits:
        return "file", found
    if match := _SYMBOL.fullmatch(query):
        return _one_name(view, match[1].lstrip("$@"), limit)
    return _free_text(view, query, limit)


def _free_text(view: View, text: str, limit: int) -> tuple[str, Found]:
    """A question, or a piece of code or a message that lost its quotes to a shell."""
    word_count = len(terms.words(text))
    is_code = not word_count or bool(_CODE_MARKS.search(text))
    quoting = []
    if is_code or word_count >= _MESSAGE_WORDS:
        found = exact.search(view, text, limit, as_words=True)
        # A changelog repeats task statements word for word, and is not where the work is.
        quoting = [hit for hit in found.hits if not is_history(hit.path)]
        if is_code and quoting:
            return "exact", found
    found = words.search(view, text, limit)
    if word_count == _MESSAGE_WORDS:  # so short a phrase also turns up by chance
        quoting = [hit for hit in quoting if role_of(hit.path) == "source" and len(quoting) == 1]
    quoted_in = {hit.path for hit in quoting}
    others = [hit for hit in found.hits if hit.path not in quoted_in]
    return "words", Found([*quoting, *others][:limit], found.note)


def _one_name(view: View, name: str, limit: int) -> tuple[str, Found]:
    found = symbol.search(view, name, limit)
    if found.hits and not _is_topic(view, name, found.hits[0]):
        return "symbol", found
    if len(terms.of_text(name)) < 2:
        return "words", words.search(view, name, limit)
    if (found := exact.search(view, name, limit, as_words=True)).hits:
        return "exact", found
    near = words.search(view, name, min(limit, _NEAR_NAMES)).hits
    return "words", Found(
        near, "That name occurs nowhere. The nearest:" if near and not view.pending else ""
    )


def _is_topic(view: View, name: str, best: Hit) -> bool:
    """A plain word is a topic if it names no type or function, but a file, a heading or a key."""
    kind = best.span.definition.kind if best.span.definition else ""
    if not (name.isalpha() and name.islower()) or kind in {*TYPE_KINDS, "function"}:
        return False
    if role_of(best.path) != "source":
        return True
    term = terms.whole(name)
    named = view.source.intersection(view.matching(f"path_terms: {quoted(term)}"))
    namesakes = {view.paths[item] for item in named if path_terms(view.paths[item]).whole == term}
    return bool(namesakes) and best.path not in namesakes
