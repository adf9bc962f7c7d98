"""An exact string: the index narrows the files, and their text decides."""

import re
from collections.abc import Iterator
from itertools import islice

from ledger_gate.ledger import terms
from ledger_gate.ledger.file_kinds import role_of
from ledger_gate.ledger.lanes.hit import Found, Hit, span_around
from ledger_gate.ledger.view import View, quoted

_LINES_SHOWN = 3
_COLUMNS_BEFORE = 60
# The first and last word of a string can be the end or the start of longer ones.
_INNER_WORD = re.compile(r"(?<=[\x00-\x7f])(?<!\w)\w+(?!\w)(?=[\x00-\x7f])", re.ASCII)


def search(view: View, string: str, limit: int) -> Found:
    inner = terms.of_text(" ".join(_INNER_WORD.findall(string)))
    documents = view.matching(" ".join(map(quoted, inner))) if inner else list(view.paths)
    documents.sort(key=lambda item: (role_of(view.paths[item]) != "source", view.paths[item]))
    pattern = re.compile(re.escape(string).replace("\\\n", "\r?\n"))
    hits = list(islice(occurrences(view, documents, pattern), limit + 1))
    return Found(hits[:limit], "More files have it." if len(hits) > limit else "")


def occurrences(view: View, documents: list[int], pattern: re.Pattern[str]) -> Iterator[Hit]:
    """One hit for each file in which the pattern occurs."""
    for document in documents:
        if view.may_read(view.paths[document]):
            text = view.text(document)
            if lines := list(islice(matching_lines(text, pattern), _LINES_SHOWN)):
                yield Hit(
                    view.paths[document], span_around(view.outline(document), lines[0][0]), lines
                )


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
