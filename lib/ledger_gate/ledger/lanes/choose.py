"""Picks the lane from the shape of the query."""

import os
import re
from dataclasses import replace

from ledger_gate.ledger import left_out, terms
from ledger_gate.ledger.file_kinds import format_of, is_history, role_of
from ledger_gate.ledger.lanes import exact, location, named_file, symbol, words
from ledger_gate.ledger.lanes.hit import Found
from ledger_gate.ledger.view import View

_QUOTED = re.compile(r"""(["'])(.+)\1""", re.DOTALL)
_BETWEEN_STRINGS = re.compile(r"""["'] \w+ ["']""")  # as in `"open" and "close"`
_SYMBOL = re.compile(
    r"(?:(?:class|def|fn|func|function|struct|interface|trait|enum) +)?"
    r"`?([$@]?(?:\w+(?:::|->|\.#|[.#\\]))*[$]?\w[\w-]*[?!]?)(?:\(\))?`?"
)
_QUALIFIER = re.compile(r"[.#]|::")
# As manuals write a member: with its type parameters, or with Elixir's count of arguments.
_AFTER_MEMBER = re.compile(r"<(?:T[A-Z]\w*|[A-Z])(?:, ?\w+)*>|/\d$")
_FILE_NAME = re.compile(r"[^\s./]*[./]\S*|\w+file")
_ONE_FRAME = re.compile(r'File "[^\n]*(?:\n[^\n]*)?|(?:at )?(?:\S+ )?\S+')
_ISSUE_WORDS = 24  # half as many make an issue if they are on several lines
_MAX_PASTED_CHARACTERS = 2000
_DOUBTFUL = 0.3
_MESSAGE_WORDS = 3
_NEAR_NAMES = 5
_CODE_MARKS = re.compile(r"[=(){}\[\]<>;%]|\w: ")


def search(view: View, query: str, limit: int) -> tuple[str, Found]:
    """The lane that answered, and what it found, with what the index may lack."""
    lane, found = _in_lane(view, query, limit)
    notes = [left_out.omissions_for(view, query, found.missed)]
    if not query.isascii() and not (found.hits and found.note.isascii()):  # it names what it lacks
        notes += left_out.undecoded_files(view)
    garbled = (hit.path for hit in found.hits if any("\ufffd" in line for _, line in hit.excerpt))
    notes += [left_out.undecoded(view, path) for path in dict.fromkeys(garbled)]
    return lane, replace(found, note="\n".join(filter(None, dict.fromkeys([*notes, found.note]))))


def as_issue(view: View, text: str, limit: int) -> Found:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or numpy starts a thread for each core
    from ledger_gate.ledger.lanes import issue  # short queries need not wait for numpy

    return issue.search(view, text, limit)


def _in_lane(view: View, query: str, limit: int) -> tuple[str, Found]:
    if match := _QUOTED.fullmatch(query):
        found = exact.search(view, match[2], limit)
        if found.hits or not _BETWEEN_STRINGS.search(match[2]):
            return "exact", found
    is_short = len(terms.words(query)) < _ISSUE_WORDS // (2 if "\n" in query else 1)
    if (is_short or _ONE_FRAME.fullmatch(query)) and (
        found := location.search(view, query, limit)
    ).hits:
        return "line", found
    if not is_short:
        return _long_text(view, query, limit)
    if _FILE_NAME.fullmatch(query):
        found = named_file.search(view, query, limit)
        if found.hits or left_out.omissions_for(view, query, ""):
            return "file", found
    name = _AFTER_MEMBER.sub("", query) if _QUALIFIER.search(query) else query
    if match := _SYMBOL.fullmatch(name):
        return _one_name(view, match[1].lstrip("$@"), limit)
    return _free_text(view, query, limit)


def _long_text(view: View, text: str, limit: int) -> tuple[str, Found]:
    if len(text) <= _MAX_PASTED_CHARACTERS:
        found = exact.search(view, text, limit, as_words=True)
        if any(not is_history(hit.path) for hit in found.hits):
            return "exact", found
    found = as_issue(view, text, limit)
    if not found.hits or (found.confidence < _DOUBTFUL and "\n" not in text):
        in_words = words.search(view, text, limit)  # a question may be about docs or config
        if not found.hits or any(format_of(hit.path) != "code" for hit in in_words.hits[:1]):
            return "words", in_words
    return "issue", found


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
    return "words", replace(
        found, hits=[*quoting, *others][:limit], confidence=1 if quoting else found.confidence
    )


def _one_name(view: View, name: str, limit: int) -> tuple[str, Found]:
    if (found := symbol.search(view, name, limit)).hits:
        return "symbol", found
    if len(terms.of_text(name)) < 2:
        return "words", replace(words.search(view, name, limit), missed=name)
    if (found := exact.search(view, name, limit, as_words=True)).hits:
        return "exact", replace(found, missed=name)
    near = words.search(view, name, min(limit, _NEAR_NAMES)).hits
    note = "No indexed file has that name. The nearest:" if near and not view.pending else ""
    named = [replace(hit, excerpt=hit.excerpt[:1], is_whole=False) for hit in near]
    return "words", Found(named, note, confidence=0, missed=name)
