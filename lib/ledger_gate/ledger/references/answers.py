"""Answers a question about references."""

import gc
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from ledger_gate.base.wording import counted
from ledger_gate.core.citations import cited_block
from ledger_gate.ledger.answer import Answer, one_line, unfinished
from ledger_gate.ledger.file_kinds import role_of
from ledger_gate.ledger.left_out import undecoded
from ledger_gate.ledger.references.changes import Change
from ledger_gate.ledger.references.codebase import Codebase
from ledger_gate.ledger.references.covering_tests import find_tests, is_test
from ledger_gate.ledger.references.facts import CALLABLES
from ledger_gate.ledger.references.hierarchy import find_implementations
from ledger_gate.ledger.references.listing import Listing
from ledger_gate.ledger.references.questions import Question
from ledger_gate.ledger.references.resolver import Resolver
from ledger_gate.ledger.references.store import FactStore
from ledger_gate.ledger.references.targets import Outlined, find_targets, outlined
from ledger_gate.ledger.references.uncommitted import as_indexed, committed_texts
from ledger_gate.ledger.references.uses import Site, find_uses, one_per_line, uses_by_name
from ledger_gate.ledger.references.values import Entity
from ledger_gate.ledger.roots import open_root
from ledger_gate.ledger.syntax.definition import name_parts
from ledger_gate.ledger.view import View

_LINES_SHOWN = 40
_MISSED_SHOWN = 15  # for each definition
_MISSED_LINES = 80
_MAX_CHANGED_DEFINITIONS = 60
_MAX_NAMESAKES = 50
_PARSED_CHARACTERS = 3_000_000  # for one question; about a second and a half


class Reference(msgspec.Struct, frozen=True):
    path: str
    line: int
    kind: str
    certain: bool


@dataclass(frozen=True)
class ReferenceAnswer(Answer):
    references: list[Reference]
    """All of them, however few the text shows."""

    @property
    def total(self) -> int:
        return len(self.references)


@contextmanager
def resolving(view: View) -> Iterator[Resolver]:
    was_collecting = gc.isenabled()
    gc.disable()  # facts are many small objects, which the collector would go through repeatedly
    try:
        with closing(FactStore(open_root(view.root).index_file.with_suffix(".facts"))) as store:
            yield Resolver(Codebase(view, store))
    finally:
        if was_collecting:
            gc.enable()


def answer(view: View, question: Question, limit: int | None) -> ReferenceAnswer | None:
    """None if the subject is no name in the code, so that the question is one for a search."""
    with resolving(view) as resolver:
        resolver.codebase.allowance = _PARSED_CHARACTERS
        listing = Listing(resolver.codebase)
        sites = _Answering(resolver, listing, limit or _LINES_SHOWN).sites(question)
    if sites is None:
        return None
    garbled = [
        undecoded(view, path) for path in dict.fromkeys(one.path for one in listing.citations)
    ]
    notes = [unfinished(view.pending), _shortfall(resolver), *garbled]
    lines = [f"root: {view.root}", *notes, *listing.lines]
    text = "\n".join(filter(None, [*lines, cited_block(listing.citations)]))
    references = [Reference(site.path, site.line, site.kind, site.certain) for site in sites]
    return ReferenceAnswer(
        view.root, "references", [], view.pending, listing.citations, text, 1, references
    )


def _shortfall(resolver: Resolver) -> str:
    if count := len(resolver.codebase.unparsed):
        return f"Not final: {counted(count, 'file')} with the name still to be parsed. Ask again."
    return "Not complete: there were too many to follow them all." if resolver.was_cut_short else ""


def list_missed(view: View, earlier: dict[str, bytes | None]) -> str:
    if view.pending:  # a file that is not indexed yet may have the definition now
        return ""
    with resolving(view) as resolver:
        texts = {path: as_indexed(path, earlier[path]) for path in filter(view.may_read, earlier)}
        listing = Listing(resolver.codebase)
        _Answering(resolver, listing, _MISSED_SHOWN).missed(Change(resolver, texts))
    return "\n".join(listing.lines[:_MISSED_LINES])


class _Answering(NamedTuple):
    resolver: Resolver
    listing: Listing
    limit: int

    def sites(self, question: Question) -> list[Site] | None:
        kind, subject = question
        if not subject:
            return self._of_the_uncommitted_change()
        if subject.endswith("?") and not outlined(self.resolver.codebase, subject):
            subject = subject[:-1]
        defined = outlined(self.resolver.codebase, subject)
        # With so many definitions, nearly every mention is a use of one.
        is_common = len(defined) > _MAX_NAMESAKES and kind != "implementations"
        if is_common or not (targets := find_targets(self.resolver, subject)):
            return self._by_name(Question(kind, subject), defined)
        self.listing.definitions("Defined", targets)
        self._offer_choice([one.symbol.name for one in targets])
        if kind == "impact":
            return self._uses(targets) + self._tests(targets)
        if kind == "tests":
            return self._tests(targets)
        if kind == "implementations":
            sites = one_per_line(find_implementations(self.resolver, targets))
            self.listing.section("Implementations", sites, self.limit)
            return sites
        is_callable = any(one.symbol.kind in CALLABLES | {"class"} for one in targets)
        return self._uses(targets, only_calls=kind == "callers" and is_callable)

    def missed(self, change: Change) -> list[Site]:
        broken = []
        for name, is_gone, sites in change.missed():
            what = "is gone" if is_gone else "has other parameters"
            title = f"{one_line(name)} {what}. Uses not updated"
            self.listing.section(title, sites, self.limit, rest=f"ask `uses of {one_line(name)}`")
            broken += sites
        return broken

    def _uses(self, targets: list[Entity], only_calls: bool = False) -> list[Site]:
        found = find_uses(self.resolver, targets)
        uses = [site for site in found if site.kind != "import"]
        sites = [site for site in uses if site.kind in ("call", "text") or not only_calls]
        self.listing.section("Calls" if only_calls else "Uses", sites, self.limit)
        if others := len(uses) - len(sites):
            self.listing.lines.append(f"`uses of` also lists {counted(others, 'other use')}.")
        importers = {site.path for site in found if site.certain} - {site.path for site in uses}
        if importers := importers - {target.file.path for target in targets}:
            named = one_line(", ".join(sorted(importers)), 400)
            self.listing.lines.append(f"Only imported or passed on in: {named}")
        return sites

    def _tests(self, targets: list[Entity]) -> list[Site]:
        sites = find_tests(self.resolver, targets)
        self.listing.section("Nearest tests", sites, self.limit, by_rank=True)
        return sites

    def _offer_choice(self, names: list[str]) -> None:
        if len(names) > 1 and len(set(names)) == 1:
            self.listing.lines.append("To ask about one of them, give Type.member or path:line.")

    def _by_name(self, question: Question, defined: list[Outlined]) -> list[Site] | None:
        """For a library's name, one with too many definitions, or a language without a parser."""
        kind, subject = question
        if kind == "implementations" or not (defined or kind in ("uses", "callers")):
            return None
        name = defined[0][1].name if defined else name_parts(subject)[-1]
        places = {(path, item.line) for path, item in defined}
        sites = [
            site
            for site in uses_by_name(self.resolver, name, is_parsed=not defined)
            if (site.path, site.line) not in places
            and (kind != "tests" or role_of(site.path) == "test")
        ]
        if defined:
            self.listing.outlined("Defined", defined)
            self._offer_choice([item.name for _, item in defined])
        elif sites:
            self.listing.lines.append(f"No definition of {one_line(subject)} was found.")
        else:
            return None
        title = "Lines of tests" if kind == "tests" else "Lines"
        self.listing.section(f"{title} that have the name", sites, self.limit)
        return sites

    def _of_the_uncommitted_change(self) -> list[Site]:
        change = Change(self.resolver, committed_texts(self.resolver.codebase))
        touched, broken = change.touched(), self.missed(change)
        if not touched:
            self.listing.lines += [] if broken else ["No definition has uncommitted changes."]
            return broken
        self.listing.definitions("Changed", touched, most=self.limit)
        if len(touched) > _MAX_CHANGED_DEFINITIONS:
            self.listing.lines.append(f"Only the first {_MAX_CHANGED_DEFINITIONS} were followed.")
        touched = touched[:_MAX_CHANGED_DEFINITIONS]
        uses = self._uses([one for one in touched if not is_test(one)])
        return one_per_line(broken + uses) + self._tests(touched)
