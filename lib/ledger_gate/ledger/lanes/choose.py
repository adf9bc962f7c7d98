"""Picks the lane from the shape of the query."""

import re

from ledger_gate.ledger import terms
from ledger_gate.ledger.file_kinds import role_of
from ledger_gate.ledger.lanes import exact, symbol, words
from ledger_gate.ledger.lanes.hit import Found, Hit
from ledger_gate.ledger.lanes.signals import path_terms
from ledger_gate.ledger.syntax.definition import TYPE_KINDS
from ledger_gate.ledger.view import View, quoted

_QUOTED = re.compile(r"""(["'])(.+)\1""", re.DOTALL)
_SYMBOL = re.compile(
    r"(?:(?:class|def|fn|func|function|struct|interface|trait|enum) +)?"
    r"`?([$@]?(?:\w+(?:::|->|[.#\\]))*[$]?\w[\w-]*[?!]?)(?:\(\))?`?"
)
_CODE_MARKS = re.compile(r"[=(){}\[\]<>;%]|\w: ")


def search(view: View, query: str, limit: int) -> tuple[str, Found]:
    """The lane that answered, and what it found."""
    if (match := _QUOTED.fullmatch(query)) and not re.search(r"""["'] \w+ ["']""", match[2]):
        return "exact", exact.search(view, match[2], limit)
    if match := _SYMBOL.fullmatch(query):
        return _one_name(view, match[1].lstrip("$@"), limit)
    if _CODE_MARKS.search(query) or not terms.words(query):
        found = exact.search(view, query, limit, as_words=True)
        if any(role_of(hit.path) not in ("docs", "other") for hit in found.hits):
            return "exact", found
    return "words", words.search(view, query, limit)


def _one_name(view: View, name: str, limit: int) -> tuple[str, Found]:
    found = symbol.search(view, name, limit)
    if found.hits and not _is_topic(view, name, found.hits[0]):
        return "symbol", found
    if (
        len(terms.of_text(name)) > 1
        and (found := exact.search(view, name, limit, as_words=True)).hits
    ):
        return "exact", found
    return "words", words.search(view, name, limit)


def _is_topic(view: View, name: str, best: Hit) -> bool:
    """A plain word that names a source file, and otherwise only a member or a variable."""
    kind = best.span.definition.kind if best.span.definition else ""
    if not (name.isalpha() and name.islower()) or kind in {*TYPE_KINDS, "function"}:
        return False
    term = terms.whole(name)
    named = view.source.intersection(view.matching(f"path_terms: {quoted(term)}"))
    namesakes = {view.paths[item] for item in named if path_terms(view.paths[item]).whole == term}
    return bool(namesakes) and best.path not in namesakes
