"""`path:line`, or one line of a traceback: the definition around that line."""

from ledger_gate.ledger.issues.locations import Location, locations_in, resolve
from ledger_gate.ledger.lanes.hit import Found, Hit, Span, is_short, lines_around, span_of
from ledger_gate.ledger.view import View

_CONTEXT_LINES = 20


def search(view: View, text: str, limit: int) -> Found:
    if not (lined := [location for location in locations_in(text) if location.line]):
        return Found([])
    resolved, note = resolve(lined, view.paths), ""
    if not resolved:  # a container or a package may have the file in another folder
        resolved = resolve([item._replace(parts=item.parts[-1:]) for item in lined], view.paths)
        note = "No indexed file has that path. One of the same name:"
    places = [
        (location, document)
        for location, documents in resolved
        for document in sorted(documents, key=lambda item: item not in view.source)
        if view.may_read(view.paths[document])
    ]
    found = [_place(view, document, location) for location, document in places[:limit]]
    return Found([hit for hit, _ in found], (note or found[0][1]) if found else "")


def _place(view: View, document: int, location: Location) -> tuple[Hit, str]:
    outline, note = view.outline(document), ""
    line = min(location.line, outline.line_count)
    if line < location.line:
        note = f"The file has only {line:,} lines."
    around = [item for item in outline.definitions if item.start <= line <= item.end]
    named = [item for item in outline.definitions if item.name == location.function]
    if named and not any(item in around for item in named):
        around = [min(named, key=lambda item: abs(item.line - line))]
        line = around[0].line
        note = f"{location.function} is not at line {location.line} in this version."
    definition = next((item for item in reversed(around) if not item.is_minor), None)
    if definition and is_short(definition):
        span = span_of(definition)
    else:
        first, last = (definition.start, definition.end) if definition else (1, outline.line_count)
        span = Span(max(first, line - _CONTEXT_LINES), min(last, line + _CONTEXT_LINES), definition)
    excerpt = lines_around(view.text(document).split("\n"), span, line)
    return Hit(view.paths[document], span, excerpt, is_whole=True), note
