"""Picks the lane from the shape of the query."""

import re

from ledger_gate.ledger import terms
from ledger_gate.ledger.lanes import exact, symbol, words
from ledger_gate.ledger.lanes.hit import Found
from ledger_gate.ledger.view import View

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
        found = exact.search(view, query, limit)
        if found.hits:
            return "exact", found
    return "words", words.search(view, query, limit)


def _one_name(view: View, name: str, limit: int) -> tuple[str, Found]:
    found = symbol.search(view, name, limit)
    if found.hits:
        return "symbol", found
    if len(terms.of_text(name)) > 1 and (found := exact.search(view, name, limit)).hits:
        return "exact", found
    return "words", words.search(view, name, limit)
