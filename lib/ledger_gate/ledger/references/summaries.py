"""References for the answers that are about something else: a symbol's, and the map."""

from collections import Counter

from ledger_gate.ledger.file_kinds import format_of
from ledger_gate.ledger.lanes.hit import UseLine
from ledger_gate.ledger.references.answers import resolving
from ledger_gate.ledger.references.dialects import RESOLVED, language_of
from ledger_gate.ledger.references.targets import enclosing
from ledger_gate.ledger.references.uses import find_uses, text_matches
from ledger_gate.ledger.references.values import entities
from ledger_gate.ledger.syntax.definition import Definition
from ledger_gate.ledger.view import View

_MAP_CHARACTERS = 1_500_000  # of code that is read for one map
_SYMBOL_CHARACTERS = 200_000  # that are parsed for the uses in a symbol's answer
_USES_TRIED = 3  # of each name in each file


def first_uses(
    view: View, home: int, item: Definition, documents: list[int], wanted: int
) -> dict[int, UseLine]:
    """The best line that uses a definition in each of these files, until there are enough."""
    lines: dict[int, UseLine] = {}
    with resolving(view) as resolver:
        codebase = resolver.codebase
        codebase.allowance = _SYMBOL_CHARACTERS
        around = enclosing(file, item.line) if (file := codebase.file(view.paths[home])) else []
        targets = [one for one in around if one.symbol.name == item.name][-1:]
        for document in documents:
            path = view.paths[document]
            if targets:
                sites = [one for one in find_uses(resolver, targets, path) if one.kind != "import"]
            else:
                is_prose = format_of(path) in ("markdown", "prose")
                sites = [] if is_prose else list(text_matches(resolver, path, item.name))
            if document == home:
                sites = [one for one in sites if not item.start <= one.line <= item.end]
            if sites:
                best = min(sites, key=lambda one: (not one.certain, one.line))
                text = codebase.text(path).split("\n")[best.line - 1]
                lines[document] = UseLine(best.line, text, best.certain)
                if len(lines) == wanted:
                    break
    return lines


def count_users(view: View, paths: list[str]) -> dict[str, Counter[str]]:
    """For each file, how many others use each of its names. The first paths are read, as many
    as a bound allows. Only languages whose references are resolved have an entry.
    """
    users: dict[str, Counter[str]] = {
        path: Counter() for path in paths if language_of(path) in RESOLVED
    }
    with resolving(view) as resolver:
        codebase, room = resolver.codebase, _MAP_CHARACTERS
        names = {
            item.name
            for document, path in view.paths.items()
            if path in users
            for item in view.outline(document).definitions
        }
        for path in users:
            if (room := room - len(codebase.text(path))) < 0:
                break
            if (file := codebase.file(path)) is None:
                continue
            for name in names & file.facts.packed_uses.keys():
                uses = file.facts.uses(name)[:_USES_TRIED]
                found = [one for use in uses for one in resolver.resolve(file, use.expression)]
                for home in {one.file.path for one in entities(found)} & users.keys():
                    users[home][name] += home != path
    return users
