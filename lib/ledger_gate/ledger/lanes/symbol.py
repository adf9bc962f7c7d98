"""A symbol: where it is defined, then who uses it."""

import math
from itertools import islice

from ledger_gate.ledger import terms
from ledger_gate.ledger.answer import one_line
from ledger_gate.ledger.file_kinds import role_of
from ledger_gate.ledger.lanes.hit import (
    Found,
    Hit,
    UseLine,
    is_short,
    lines_around,
    span_around,
    span_of,
)
from ledger_gate.ledger.lanes.signals import path_terms
from ledger_gate.ledger.references.evident_uses import EvidentUses, can_be_evident
from ledger_gate.ledger.syntax.definition import (
    CALLABLE_KINDS,
    SECONDARY_KINDS,
    TYPE_KINDS,
    Definition,
    longest,
    name_parts,
)
from ledger_gate.ledger.view import View, quoted

_MAX_DEFINING_FILES = 300
_OTHER_DEFINITIONS = 4
_DEFINITION_LINES = 6
_MEMBERS = 12
_FILES_READ = 16
_ENOUGH_USES = 2
_ROLE_SCORES = {"source": 0, "vendored": -3, "example": -4, "test": -5, "config": -4}
_OTHER_ROLE_SCORE = -7


def search(view: View, symbol: str, limit: int) -> Found:
    """Finds nothing if no file defines the name, or if it is rather a topic."""
    *owners, name = name_parts(symbol)
    wholes = [terms.whole(word) for word in terms.words(name)]
    if not wholes or not all(wholes):
        return Found([])
    expression = " AND ".join(map(quoted, wholes))
    mentions = _by_promise(view, view.scored(f"body: ({expression})"))
    defining = set(view.matching(f"symbols: ({expression})"))
    documents = [document for document in mentions if document in defining][:_MAX_DEFINING_FILES]
    namesakes = _namesakes(view, documents, name)
    defined = _by_file(view, namesakes, name, owners)
    if not defined:
        return Found([])
    home, (best, *_) = defined[0]
    if _is_topic(view, symbol, home, best):
        return Found([])
    alike = [entry for entry in defined if _are_alike(view, entry, defined[0])]
    whole = alike if len(alike) == 2 else defined[:1]
    hits = [_definition_hit(view, *entry, is_whole=entry in whole) for entry in defined[:limit]]
    cited = {document for document, _ in defined[:limit]}
    using = (one for one in mentions if one not in cited and view.may_read(view.paths[one]))
    read = [home, *islice(using, _FILES_READ - 1)]
    hits += _uses(view, best, namesakes, read, limit - len(hits))
    notes = [] if best.name.removeprefix("#") == name else [f"It is spelled {best.name} here."]
    missed = "" if home in view.source and not notes else name
    places = _plain(f"{view.paths[home]} {best.parent}".replace("-", ""))
    if owners and best.kind == "method" and _plain(owners[-1]) not in places:
        notes.append(f"No definition of it was found in {owners[-1]} itself.")
    if len(mentions) > 1 or len(hits) > 1:
        notes.append(f"There may be more uses: `uses of {one_line(best.qualified_name)}` has all.")
    return Found(hits, " ".join(notes), missed=missed)


def _is_topic(view: View, name: str, home: int, best: Definition) -> bool:
    """A plain word is a topic if it names no type or function, but a file, a heading or a key."""
    if not (name.isalpha() and name.islower()) or best.kind in {*TYPE_KINDS, "function"}:
        return False
    if home not in view.source:
        return True
    term = terms.whole(name)
    named = view.source.intersection(view.matching(f"path_terms: {quoted(term)}"))
    files = {item for item in named if path_terms(view.paths[item]).whole == term}
    return bool(files) and home not in files


def _are_alike(view: View, *entries: tuple[int, list[Definition]]) -> bool:
    return len({(role_of(view.paths[document]), found[0].kind) for document, found in entries}) == 1


def _by_promise(view: View, rows: list[tuple[int, float]]) -> list[int]:
    rows.sort(key=lambda row: (-_role_score(view.paths[row[0]]), -row[1]))
    return [document for document, _ in rows]


def _role_score(path: str) -> float:
    return _ROLE_SCORES.get(role_of(path), _OTHER_ROLE_SCORE)


def _namesakes(view: View, documents: list[int], name: str) -> list[tuple[int, Definition]]:
    """The definitions that have the name or, if there are none, another spelling of it."""
    plain = _plain(name)
    readable = [document for document in documents if view.may_read(view.paths[document])]
    every = [(one, item) for one in readable for item in view.outline(one).definitions]
    return [entry for entry in every if entry[1].name == name] or [
        entry for entry in every if _plain(entry[1].name) == plain
    ]


def _by_file(
    view: View, namesakes: list[tuple[int, Definition]], name: str, owners: list[str]
) -> list[tuple[int, list[Definition]]]:
    """Each defining file with its definitions, the likeliest first."""
    chosen = [entry for entry in namesakes if _is_member(entry[1], owners)] or namesakes
    by_file: dict[int, list[Definition]] = {}
    for document, item in sorted(
        chosen, key=lambda entry: -_score(view.paths[entry[0]], entry[1], name, owners)
    ):
        by_file.setdefault(document, []).append(item)
    return list(by_file.items())


def _is_member(item: Definition, owners: list[str]) -> bool:
    return bool(owners) and _plain(owners[-1]) == _plain(item.parent.rpartition(".")[2])


def _plain(name: str) -> str:
    return name.replace("_", "").lower().strip("#?!()")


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


def _uses(
    view: View,
    item: Definition,
    namesakes: list[tuple[int, Definition]],
    documents: list[int],
    wanted: int,
) -> list[Hit]:
    """One use from each of the first files that have any. The very first defines the item."""
    lines: dict[int, UseLine] = {}
    doubtful = documents
    if can_be_evident(view.paths[documents[0]], item):
        lines, doubtful = EvidentUses(view, documents[0], item, namesakes).first(documents, wanted)
    if doubtful and len(lines) < min(wanted, _ENOUGH_USES):
        from ledger_gate.ledger.references.summaries import first_uses

        lines |= first_uses(view, documents[0], item, doubtful, wanted - len(lines))
    hits = [_use_hit(view, one, lines[one]) for one in documents if one in lines]
    return sorted(hits, key=lambda hit: not hit.is_certain)


def _use_hit(view: View, document: int, line: UseLine) -> Hit:
    span, excerpt = span_around(view.outline(document), line.number), [(line.number, line.text)]
    return Hit(view.paths[document], span, excerpt, is_use=True, is_certain=line.is_certain)
