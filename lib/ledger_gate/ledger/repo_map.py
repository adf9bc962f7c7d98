"""A map of a repository or folder: its parts, then the files that most others depend on."""

import math
from collections import Counter
from heapq import nlargest

from ledger_gate.ledger import terms
from ledger_gate.ledger.answer import one_line, unfinished
from ledger_gate.ledger.file_kinds import role_of
from ledger_gate.ledger.syntax.definition import CALLABLE_KINDS, TYPE_KINDS, Definition, longest
from ledger_gate.ledger.view import View, quoted

_OUTLINE_CHARACTERS = 4000
_MAP_CHARACTERS = 2800
_DEFINITIONS_SHOWN = 80
_FOLDERS_SHOWN = 14
_MAIN_FILES = 5
_NAMES_IN_MAIN_FILES = 5
_NAMES_IN_OTHER_FILES = 3
# Bounds on the work in a large tree: its longest files are weighed, by their longest definitions.
_FILES_WEIGHED = 400
_NAMES_WEIGHED = 16
_NAMES_COUNTED = 6
# With more files than this, those far behind the first are left out.
_FEW_FILES = 40
_LEAST_SHARE = 0.03
_UNUSED_WEIGHT = 0.05  # so that names which no other file uses still go by their size
_ROLE_WEIGHTS = {"source": 1.0, "example": 0.05, "test": 0.03, "vendored": 0.05}


def draw_map(view: View, scope: str = "") -> str:
    """`scope` is a folder or a file, from the root."""
    inside = {
        document: path
        for document, path in view.paths.items()
        if (not scope or path == scope or path.startswith(f"{scope}/")) and view.may_read(path)
    }
    title = f"root: {view.root}" + (f", in {scope}" if scope else "")
    lines = [f"{title} ({len(inside):,} files)", unfinished(view.pending)]
    if list(inside.values()) == [scope]:
        return _fitted([*lines, *_file_outline(view, *inside)], _OUTLINE_CHARACTERS)
    if inside:
        lines += [_folders(list(inside.values()), scope), *_ranked_files(view, inside)]
    elif not view.pending:
        lines.append("Nothing is indexed there.")
    return _fitted(lines, _MAP_CHARACTERS)


def _fitted(lines: list[str], size: int) -> str:
    text = "\n".join(filter(None, lines))
    return text if len(text) <= size else text[: size - 2].rpartition("\n")[0] + "\n…"


def _folders(paths: list[str], scope: str) -> str:
    inner = [path.removeprefix(f"{scope}/").split("/") for path in paths]
    counts = Counter(parts[0] for parts in inner if len(parts) > 1)
    shown = [f"{one_line(name, 60)}/ {count}" for name, count in counts.most_common(_FOLDERS_SHOWN)]
    return f"folders: {', '.join(shown)}" if shown else ""


def _file_outline(view: View, document: int) -> list[str]:
    view.verify(document)
    definitions = view.outline(document).definitions
    shown = sorted(longest(definitions, _DEFINITIONS_SHOWN), key=lambda item: item.start)
    return [
        f"{item.start}-{item.end} {item.kind} {one_line(item.qualified_name)}" for item in shown
    ]


def _ranked_files(view: View, inside: dict[int, str]) -> list[str]:
    def weight(document: int) -> float:
        return _ROLE_WEIGHTS.get(role_of(inside[document]), 0.01)

    sizes = view.outline_sizes()
    weighed = nlargest(_FILES_WEIGHED, inside, key=lambda item: weight(item) * sizes.get(item, 0))
    if unknown := set(weighed) - view.reaches.keys():
        from ledger_gate.ledger.references.summaries import count_users

        counted = count_users(view, [inside[item] for item in weighed])
        for document in unknown:
            view.reaches[document] = _reach_by_name(view, document, counted)
    scores = {item: weight(item) * (0.1 + sum(view.reaches[item].values())) for item in weighed}
    ranked = sorted(weighed, key=lambda item: (-scores[item], inside[item]))
    if len(ranked) > _FEW_FILES:
        ranked = [item for item in ranked if scores[item] > _LEAST_SHARE * scores[ranked[0]]]
    return [
        _file_line(inside[item], list(view.reaches[item]), is_main=place < _MAIN_FILES)
        for place, item in enumerate(ranked)
    ]


def _file_line(path: str, names: list[str], is_main: bool) -> str:
    shown = names[: _NAMES_IN_MAIN_FILES if is_main else _NAMES_IN_OTHER_FILES]
    unsaid = [name for name in shown if f"/{name}." not in f"/{path}"]
    return one_line(f"{path}: {', '.join(unsaid)}" if unsaid else path, _MAP_CHARACTERS)


def _reach_by_name(view: View, document: int, counted: dict[str, Counter[str]]) -> dict[str, float]:
    definitions = [
        item
        for item in view.outline(document).definitions
        if item.kind in TYPE_KINDS | CALLABLE_KINDS and not item.name.startswith("_")
    ]
    reach = {}
    for item in reversed(longest(definitions, _NAMES_WEIGHED)):
        users = counted.get(view.paths[document])
        popularity = _by_mentions(view, item) if users is None else math.log1p(users[item.name])
        popularity += _UNUSED_WEIGHT
        weight = 0.5 if item.kind == "method" else 1
        reach[item.name] = weight * popularity * math.log(2 + item.end - item.start)
    return {name: reach[name] for name in nlargest(_NAMES_COUNTED, reach, key=reach.__getitem__)}


def _by_mentions(view: View, item: Definition) -> float:
    """Where references are not resolved: the files that have a name, shared among its definers."""
    term = quoted(terms.whole(item.name))
    users: float = view.count(term).files
    if users > 1:
        users /= max(1, view.count(f"symbols: {term}").files)
    # A plain word such as `get` is mostly mentioned for other reasons.
    is_distinct = item.kind in TYPE_KINDS or len(terms.parts(item.name)) > 1
    return (1 if is_distinct else 0.3) * math.log(1 + users)
