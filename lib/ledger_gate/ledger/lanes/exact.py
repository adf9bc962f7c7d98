"""An exact string: the index narrows the files, and their text decides."""

import re
from collections.abc import Iterator
from itertools import islice

from ledger_gate.ledger import terms
from ledger_gate.ledger.file_kinds import role_of
from ledger_gate.ledger.lanes.hit import Found, Hit, span_around
from ledger_gate.ledger.view import View, quoted

_ROLE_ORDER = ("source", "config", "example", "test", "vendored", "other", "docs")
_LINES_SHOWN = 3
_COLUMNS_BEFORE = 60
# The first and last word of a string can be the end or the start of longer ones.
_INNER_WORD = re.compile(r"(?<=[\x00-\x7f])(?<!\w)\w+(?!\w)(?=[\x00-\x7f])", re.ASCII)


def search(view: View, string: str, limit: int, *, as_words: bool = False) -> Found:
    """With `as_words`, the string starts and ends where words do."""
    inner = terms.of_text(string if as_words else " ".join(_INNER_WORD.findall(string)))
    # Words in other scripts are left out of `inner`, so its terms need not be neighbours.
    phrases = [" ".join(inner)] if string.isascii() else inner
    documents = view.matching(" ".join(map(quoted, phrases))) if inner else list(view.paths)
    documents.sort(
        key=lambda item: (_ROLE_ORDER.index(role_of(view.paths[item])), view.paths[item])
    )
    hits = list(islice(_occurrences(view, documents, string), limit + 1))
    missed = "" if any(role_of(hit.path) == "source" for hit in hits) else string
    return Found(hits[:limit], "More files have it." if len(hits) > limit else "", missed=missed)


def _occurrences(view: View, documents: list[int], string: str) -> Iterator[Hit]:
    """One hit for each file that has the string."""
    pieces = string.split("\n")
    longest = max(pieces, key=len)
    for document in documents:
        path = view.paths[document]
        if not (view.contains(document, longest) and view.may_read(path)):
            continue
        # Most questions get no further than this, and compiling takes longer than the rest.
        pattern = re.compile("\r?\n".join(map(re.escape, pieces)))
        if lines := list(islice(matching_lines(view.text(document), pattern), _LINES_SHOWN)):
            yield Hit(path, span_around(view.outline(document), lines[0][0]), lines)


def matching_lines(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    number, position = 1, 0
    while match := pattern.search(text, position):
        start = text.rfind("\n", 0, match.start()) + 1
        number += text.count("\n", position, start)
        end = text.find("\n", match.start())
        end = len(text) if end < 0 else end
        is_far = match.start() - start > 2 * _COLUMNS_BEFORE
        yield (
            number,
            "…" + text[match.start() - _COLUMNS_BEFORE : end] if is_far else text[start:end],
        )
        number, position = number + 1, end + 1
