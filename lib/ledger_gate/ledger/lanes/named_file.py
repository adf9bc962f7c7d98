"""A file, by its name or the end of its path."""

from itertools import islice

from ledger_gate.ledger.lanes.hit import Found, Hit, Span, span_of
from ledger_gate.ledger.syntax.definition import longest
from ledger_gate.ledger.view import View

_DEFINITIONS_SHOWN = 5


def search(view: View, name: str, limit: int) -> Found:
    ending = "/" + name.removeprefix(view.root).removeprefix("./").lstrip("/")
    named = [item for item, path in view.paths.items() if f"/{path}".endswith(ending)]
    named.sort(key=lambda item: (item not in view.source, len(view.paths[item])))
    readable = (item for item in named if view.may_read(view.paths[item]))
    return Found([whole_file(view, document) for document in islice(readable, limit)])


def whole_file(view: View, document: int) -> Hit:
    view.verify(document)
    outline = view.outline(document)
    main = [*map(span_of, longest(outline.definitions, _DEFINITIONS_SHOWN))]
    return Hit(view.paths[document], Span(1, outline.line_count, None), [], main)
