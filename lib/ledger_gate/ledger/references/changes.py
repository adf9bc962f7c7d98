"""What a change did to definitions, and which uses it left behind."""

import difflib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ledger_gate.ledger.references.absence import is_missing
from ledger_gate.ledger.references.codebase import Codebase, File
from ledger_gate.ledger.references.dialects import RESOLVED
from ledger_gate.ledger.references.facts import CALLABLES, TYPES, Member, Name, Use
from ledger_gate.ledger.references.resolver import Resolver
from ledger_gate.ledger.references.scopes import accepts
from ledger_gate.ledger.references.targets import definition_at, definitions_in
from ledger_gate.ledger.references.uses import CONSTRUCTORS, Site, find_uses
from ledger_gate.ledger.references.values import Entity, entities

_MAX_CHECKED = 60


class Missed(NamedTuple):
    name: str
    is_gone: bool
    """Otherwise its parameters changed."""
    sites: list[Site]


class Change:
    """`earlier` has the text that each changed file had before, or None if it is new."""

    def __init__(self, now: Resolver, earlier: Mapping[str, str | None]) -> None:
        self._now, self._paths = now, sorted(earlier)
        self._before = Resolver(Codebase(now.codebase.view, now.codebase.store, earlier))
        self._matched: dict[str, dict[int, int]] = {}

    def touched(self) -> list[Entity]:
        """The definitions, as they are now, in which a line was added, changed or removed."""
        found: dict[object, Entity] = {}
        for path in self._paths:
            if (file := self._now.codebase.file(path)) is None:
                continue
            kept, old = self._kept_lines(path), self._before.codebase.file(path)
            lines = self._now.codebase.text(path).split("\n")
            added = set(range(1, len(lines) + 1)) - set(kept.values())
            changed = [
                definition_at(file, line) for line in sorted(added) if lines[line - 1].strip()
            ]
            if old:
                lines = self._before.codebase.text(path).split("\n")
                lost = [place for place, text in enumerate(lines, 1) if place not in kept and text]
                names = {one.qualified_name for line in lost if (one := definition_at(old, line))}
                changed += [one for one in definitions_in(file) if one.qualified_name in names]
            found |= {one.key: one for one in changed if one}
        return list(found.values())

    def missed(self) -> list[Missed]:
        """Uses that were certain, are unchanged, and no longer fit what they refer to."""
        found = []
        for old, is_gone in list(self._suspects())[:_MAX_CHECKED]:
            sites = [
                moved
                for site in find_uses(self._before, [old])
                if site.is_resolved and (moved := self._if_broken(site, old))
            ]
            if sites:
                found.append(Missed(old.qualified_name, is_gone, sites))
        return found

    def _suspects(self) -> Iterator[tuple[Entity, bool]]:
        for path in self._paths:
            old, new = self._before.codebase.file(path), self._now.codebase.file(path)
            is_deleted = not self._now.codebase.exists(path)
            if old is None or old.language not in RESOLVED:
                continue
            if not is_deleted and (new is None or new.facts.has_errors):
                continue  # half an edit, or syntax that the parser does not know
            current = (
                {(one.qualified_name, _signature(one)) for one in definitions_in(new)}
                if new
                else set()
            )
            names = {name for name, _ in current}
            for one in definitions_in(old):
                if _is_checked(one) and (one.qualified_name, _signature(one)) not in current:
                    yield one, one.qualified_name not in names

    def _if_broken(self, site: Site, old: Entity) -> Site | None:
        file, line = self._now.codebase.file(site.path), self._kept_lines(site.path).get(site.line)
        if file is None or line is None or site.use is None:
            return None
        named = site.use.expression
        name = named.name if isinstance(named, Name | Member) else ""
        same = [use for use in file.facts.uses(name) if (use.line, use.kind) == (line, site.kind)]
        is_broken = any(self._is_broken(file, use, old) for use in same[:1])
        return site._replace(line=line, file=file) if is_broken else None

    def _is_broken(self, file: File, use: Use, old: Entity) -> bool:
        found, named = self._now.resolve(file, use.expression), use.expression
        if not isinstance(named, Name | Member):
            return False
        if defined := entities(found):
            if old.symbol.name in CONSTRUCTORS:
                name = old.symbol.name
                defined = [made for one in defined for made in self._now.member(one, name)]
            return use.kind == "call" and _fitted(old, use) and _none_fits(defined, use)
        if use.kind == "write" and file.language in ("python", "script"):
            return False  # which makes the member
        return is_missing(self._now, file, named)

    def _kept_lines(self, path: str) -> dict[int, int]:
        """The number that each unchanged line has now, by the number that it had."""
        if path not in self._matched:
            before, now = (
                side.codebase.text(path).split("\n") for side in (self._before, self._now)
            )
            blocks = difflib.SequenceMatcher(None, before, now).get_matching_blocks()
            self._matched[path] = {
                old + step: new + step for old, new, size in blocks for step in range(1, size + 1)
            }
        return self._matched[path]


def _is_checked(entity: Entity) -> bool:
    """Not the members that code can add at any time, nor those of an object's literal."""
    symbol, owner = entity.symbol, entity.owner
    if symbol.is_test or symbol.kind == "attribute":
        return False
    if owner and owner.symbol.kind == "object":
        return symbol.kind == "method"
    return symbol.kind in CALLABLES | TYPES or not (owner and owner.symbol.kind in CALLABLES)


def _signature(entity: Entity) -> tuple[object, ...]:
    listed = [entity.file.facts.symbols[one] for one in entity.symbol.parameters]
    return tuple(
        (one.name, one.is_optional, one.is_variadic, one.is_keyword_only) for one in listed
    )


def _fitted(function: Entity, use: Use) -> bool:
    count = use.expression.argument_count if isinstance(use.expression, Name | Member) else -1
    return count >= 0 and accepts(function, count, use.keywords)


def _none_fits(functions: list[Entity], use: Use) -> bool:
    """A decorator may change the parameters, and plain JavaScript takes any number."""
    return bool(functions) and all(
        one.symbol.kind in CALLABLES
        and not one.symbol.is_decorated
        and not _fitted(one, use)
        and not one.file.path.endswith(("js", "jsx"))
        for one in functions
    )
