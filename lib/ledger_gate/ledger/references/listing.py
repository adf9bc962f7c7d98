"""Writes references as text: the total first, then the lines under the definition that has them."""

from itertools import groupby

from ledger_gate.base.wording import counted
from ledger_gate.core.citations import Citation
from ledger_gate.ledger.answer import one_line
from ledger_gate.ledger.file_kinds import role_of
from ledger_gate.ledger.references.codebase import Codebase
from ledger_gate.ledger.references.facts import CALLABLES, TYPES
from ledger_gate.ledger.references.targets import Outlined, enclosing
from ledger_gate.ledger.references.uses import Site
from ledger_gate.ledger.references.values import Entity
from ledger_gate.ledger.syntax.definition import Definition

_MAX_CITATIONS = 10
_DEFINITIONS_NAMED = 8
_PATH_CHARACTERS = 4096


class Listing:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self.lines: list[str] = []
        self.citations: list[Citation] = []

    def definitions(self, title: str, found: list[Entity], most: int = _DEFINITIONS_NAMED) -> None:
        self.outlined(title, [(one.file.path, _as_definition(one)) for one in found], most)

    def outlined(self, title: str, found: list[Outlined], most: int = _DEFINITIONS_NAMED) -> None:
        named = [
            f"{one_line(item.qualified_name)} ({one_line(path, _PATH_CHARACTERS)}:{item.line})"
            for path, item in found[:most]
        ]
        more = f", and {len(found) - most} more" if len(found) > most else ""
        self.lines.append(f"{title}: {', '.join(named)}{more}")
        for path, item in found[:3]:
            self._cite(path, item.start, item.end, item.name)

    def section(
        self, title: str, sites: list[Site], limit: int, *, by_rank: bool = False, rest: str = ""
    ) -> None:
        """`rest` says how to get those beyond the limit."""
        certain = sum(site.certain for site in sites)
        files = len({site.path for site in sites})
        total = f"{title}: {len(sites)}" + (f" in {counted(files, 'file')}" if sites else "")
        if certain < len(sites):
            total += f" ({certain} certain, {len(sites) - certain} possible)"
        self.lines.append(total)
        if not by_rank:
            sites = sorted(sites, key=lambda one: (not one.certain, role_of(one.path) != "source"))
        shown = sites[:limit]
        self._sites([site for site in shown if site.certain])
        if possible := [site for site in shown if not site.certain]:
            self.lines.append("Possible:")
            self._sites(possible)
        if len(sites) > limit:
            rest = rest or f"ask again with limit {len(sites)}"
            self.lines.append(f"{len(sites) - limit} more: {rest}.")

    def _sites(self, sites: list[Site]) -> None:
        paths = list(dict.fromkeys(site.path for site in sites))
        for path in paths:
            self.lines.append(one_line(path, _PATH_CHARACTERS))
            text = self._codebase.text(path).split("\n")
            here = sorted((site for site in sites if site.path == path), key=lambda one: one.line)
            for name, group in groupby(here, _holder_name):
                inside = list(group)
                self._cite(path, inside[0].line, inside[-1].line, name)
                if inside[0].kind == "test":
                    self.lines += [f" {site.line}: {one_line(name)}" for site in inside]
                    continue
                self.lines += [f" {one_line(name)}"] if name else []
                indent = "  " if name else " "
                self.lines += [
                    f"{indent}{one.line}: {one_line(text[one.line - 1])}" for one in inside
                ]

    def _cite(self, path: str, start: int, end: int, name: str) -> None:
        if len(self.citations) < _MAX_CITATIONS:
            self.citations.append(Citation(path, start, end, name))


def _as_definition(entity: Entity) -> Definition:
    symbol, owner = entity.symbol, entity.owner.symbol.name if entity.owner else ""
    return Definition(symbol.name, symbol.kind, symbol.start, symbol.end, symbol.line, owner)


def _holder_name(site: Site) -> str:
    around = enclosing(site.file, site.line) if site.file else []
    named = [one for one in around if one.symbol.kind in CALLABLES | TYPES | {"property"}]
    return (named or around)[-1].qualified_name if around else ""
