"""A symbol: where it is defined, then who uses it."""

import math
import re

from ledger_gate.ledger import terms
from ledger_gate.ledger.answer import one_line
from ledger_gate.ledger.file_kinds import role_of
from ledger_gate.ledger.lanes.hit import (
    Found,
    Hit,
    is_short,
    lines_around,
    span_around,
    span_of,
)
from ledger_gate.ledger.syntax.definition import (
    CALLABLE_KINDS,
    SECONDARY_KINDS,
    TYPE_KINDS,
    Definition,
    longest,
)
from ledger_gate.ledger.view import View, quoted

_MAX_DEFINING_FILES = 300
_OTHER_DEFINITIONS = 4
_DEFINITION_LINES = 6
_MEMBERS = 12
_FILES_RESOLVED = 16
_SEPARATOR = re.compile(r"::|->|[.#\\]")
_ROLE_SCORES = {"source": 0, "vendored": -3, "example": -4, "test": -5, "config": -4}
_OTHER_ROLE_SCORE = -7


def search(view: View, symbol: str, limit: int) -> Found:
    *owners, name = _SEPARATOR.split(symbol)
    wholes = [terms.whole(word) for word in terms.words(name)]
    if not wholes or not all(wholes):
        return Found([])
    expression = " AND ".join(map(quoted, wholes))
    mentions = _by_promise(view, view.scored(f"body: ({expression})"))
    defining = set(view.matching(f"symbols: ({expression})"))
    documents = [document for document in mentions if document in defining][:_MAX_DEFINING_FILES]
    defined = _definitions(view, documents, name, owners)
    if not defined:
        return Found([])
    rivals = [entry for entry in defined if _are_alike(view, entry, defined[0])]
    whole = rivals if len(rivals) == 2 else defined[:1]
    hits = [_definition_hit(view, *entry, is_whole=entry in whole) for entry in defined[:limit]]
    spelling = defined[0][1][0].name
    best, own = defined[0]
    using = [document for document in mentions if document != best]
    users, hint = _users(view, best, own[0], using)
    cited = {hit.path for hit in hits[1:]}
    hits += [hit for hit in users if hit.path not in cited][: limit - len(hits)]
    note = "" if spelling == name else f"It is spelled {spelling} here."
    missed = "" if best in view.source and not note else name
    return Found(hits, f"{note} {hint}".strip(), missed=missed)


def _are_alike(view: View, *entries: tuple[int, list[Definition]]) -> bool:
    return len({(role_of(view.paths[document]), found[0].kind) for document, found in entries}) == 1


def _by_promise(view: View, rows: list[tuple[int, float]]) -> list[int]:
    rows.sort(key=lambda row: (-_role_score(view.paths[row[0]]), -row[1]))
    return [document for document, _ in rows]


def _role_score(path: str) -> float:
    return _ROLE_SCORES.get(role_of(path), _OTHER_ROLE_SCORE)


def _definitions(
    view: View, documents: list[int], name: str, owners: list[str]
) -> list[tuple[int, list[Definition]]]:
    """Each defining file with its definitions, the likeliest first."""
    plain = _plain(name)
    scored = []
    for document in documents:
        path = view.paths[document]
        if view.may_read(path):
            found = [
                item for item in view.outline(document).definitions if _plain(item.name) == plain
            ]
            scored += [(_score(path, item, name, owners), document, item) for item in found]
    if any(item.name == name for _, _, item in scored):
        scored = [entry for entry in scored if entry[2].name == name]
    owned = [entry for entry in scored if _is_member(entry[2], owners)]
    scored = owned or scored
    by_file: dict[int, list[Definition]] = {}
    for _, document, item in sorted(scored, key=lambda entry: -entry[0]):
        by_file.setdefault(document, []).append(item)
    return list(by_file.items())


def _is_member(item: Definition, owners: list[str]) -> bool:
    return bool(owners) and _plain(owners[-1]) == _plain(item.parent.rpartition(".")[2])


def _plain(name: str) -> str:
    return name.replace("_", "").lower().rstrip("?!")


def _score(path: str, item: Definition, name: str, owners: list[str]) -> float:
    score = _role_score(path) + 0.25 * math.log(1 + item.end - item.start) - 0.15 * path.count("/")
    if item.kind in TYPE_KINDS:
        score += 3
    elif item.kind in CALLABLE_KINDS:
        score += 2 if item.kind == "method" else 2.5
    elif item.kind not in SECONDARY_KINDS:
        score += 1 if item.parent else 2
    path_names = [_plain(word) for word in terms.words(path)]
    if _plain(name) in path_names[-3:]:
        score += 1.5 if _plain(name) == path_names[-2:][0] else 0.7
    return score + sum(2 for owner in owners if _plain(owner) in path_names)


def _definition_hit(view: View, document: int, found: list[Definition], is_whole: bool) -> Hit:
    lines = view.text(document).split("\n")
    best, *others = found
    span, others = span_of(best), others[:_OTHER_DEFINITIONS]
    if is_whole and (is_short(best) or best.kind not in TYPE_KINDS):
        excerpt = lines_around(lines, span, best.start)
        return Hit(view.paths[document], span, excerpt, [*map(span_of, others)], is_whole=True)
    if is_whole:  # too long to read, so its members are named
        inner = view.outline(document).definitions
        members = [item for item in inner if best.line < item.start <= best.end]
        others = sorted(longest(members, _MEMBERS), key=lambda item: item.start) + others
    numbers = range(best.line, min(best.end + 1, best.line + _DEFINITION_LINES))
    excerpt = [(number, lines[number - 1]) for number in numbers]
    return Hit(view.paths[document], span, excerpt, [*map(span_of, others)])


def _users(view: View, defining: int, item: Definition, using: list[int]) -> tuple[list[Hit], str]:
    """One use from each of the likeliest files, and a note on how to get them all."""
    from ledger_gate.ledger.references.summaries import first_uses

    readable = [document for document in (defining, *using) if view.may_read(view.paths[document])]
    documents = {view.paths[document]: document for document in readable[:_FILES_RESOLVED]}
    lines, count = first_uses(view, view.paths[defining], item, list(documents))
    hits = [
        Hit(path, span_around(view.outline(document), line[0]), [line], is_use=True)
        for path, document in documents.items()
        if (line := lines.get(path))
    ]
    is_complete = len(readable) <= _FILES_RESOLVED
    total = f"{count} uses" if is_complete else f"{len(readable)} files have the name"
    hint = f"{total}: `uses of {one_line(item.qualified_name)}` lists every use."
    return hits, hint if count > 1 or not is_complete else ""
