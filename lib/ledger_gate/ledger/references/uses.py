"""Every use of some definitions: those that are certain, and those that cannot be ruled out."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from ledger_gate.ledger.file_kinds import format_of
from ledger_gate.ledger.references.codebase import File
from ledger_gate.ledger.references.dialects import RESOLVED, language_of
from ledger_gate.ledger.references.facts import WHOLE_EXPORT, Member, Name, Use
from ledger_gate.ledger.references.foreign import is_container
from ledger_gate.ledger.references.mentions import mentions
from ledger_gate.ledger.references.overloads import best_overloads
from ledger_gate.ledger.references.resolver import Resolver
from ledger_gate.ledger.references.targets import find_targets
from ledger_gate.ledger.references.values import ANYTHING, Entity, Foreign, Values, entities

CONSTRUCTORS = frozenset({"__init__", "__new__", "constructor", "<init>", "initialize"})
_FIRST = ("call", "base")  # the kinds by which a line with several uses goes
_INDEX = re.compile(r"""["']\.[./]*(?:index[.\w]*)?["']""")


class Site(NamedTuple):
    path: str
    line: int
    kind: str
    certain: bool
    file: File | None = None
    use: Use | None = None
    is_resolved: bool = False
    """It leads to the definition and to nothing else."""


def find_uses(resolver: Resolver, targets: list[Entity], only_in: str = "") -> list[Site]:
    """One for each line, imports included."""
    sites: list[Site] = []
    groups: dict[tuple[str, str], list[Entity]] = {}
    for target in targets:
        groups.setdefault((target.symbol.name, target.file.language), []).append(target)
    for (name, _), group in groups.items():
        sites += _Search(resolver, group).sites(only_in)
        if name in CONSTRUCTORS:
            types = [holder for one in group for holder in resolver.holders(one)]
            sites += [site for site in find_uses(resolver, types, only_in) if site.kind == "call"]
    return one_per_line(sites)


def one_per_line(sites: list[Site]) -> list[Site]:
    ranked = sorted(sites, key=lambda one: (one.kind != "import", one.certain, one.kind in _FIRST))
    best = {(site.path, site.line): site for site in ranked}
    return [best[place] for place in sorted(best)]


def text_matches(resolver: Resolver, path: str, name: str) -> Iterator[Site]:
    text = resolver.codebase.text(path)
    for line in dict(mentions(path, text, name, in_templates=True)):
        yield Site(path, line, "text", certain=False)


class _Search:
    """For definitions that have one name and one language."""

    def __init__(self, resolver: Resolver, targets: list[Entity]) -> None:
        self._resolver, self._codebase = resolver, resolver.codebase
        self._targets = targets
        self._name, self._language = targets[0].symbol.name, targets[0].file.language
        self._keys = {target.key for target in targets}
        self._places = {(target.file.path, target.symbol.line) for target in targets}
        self._homes = {target.file.path for target in targets}
        self._are_methods = all(target.symbol.kind == "method" for target in targets)
        self._holders = [holder for one in targets for holder in resolver.holders(one)]
        self._holder_keys = {holder.key for holder in self._holders}
        self._is_member = any(one.symbol.kind in ("method", "attribute") for one in targets)
        self._is_member |= bool(self._holders)
        self._related: dict[object, bool] = {}
        self._is_unique: bool | None = None

    def sites(self, only_in: str) -> Iterator[Site]:
        paths = [only_in] if only_in else self._nearest_first(self._files_with(self._name))
        queue = [(self._name, path) for path in paths]
        done = set()
        for name, path in queue:
            if (name, path) in done or only_in not in ("", path):
                continue
            if language_of(path) != self._language:
                continue
            done.add((name, path))
            if name != "default" and not self._may_use(path, name):
                continue
            if (file := self._codebase.file_if_affordable(path)) is None:
                if name != "default" and format_of(path) == "code":
                    yield from text_matches(self._resolver, path, name)
                continue
            if file.facts.has_errors and name != "default":
                yield from self._misread(file, name)
            for use in file.facts.uses(name):
                if site := self._judge(file, use, name):
                    yield site
                    if site.certain and (use.alias not in ("", name) or use.alias == "default"):
                        queue += self._aliases(file, use)

    def _misread(self, file: File, name: str) -> list[Site]:
        """Lines in which a parser that met an error saw no such name."""
        seen = {use.line for use in file.facts.uses(name)}
        seen |= {symbol.line for symbol in file.facts.symbols if symbol.name in (name, "<init>")}
        return [
            one for one in text_matches(self._resolver, file.path, name) if one.line not in seen
        ]

    def _nearest_first(self, paths: list[str]) -> list[str]:
        """In the order in which they deserve to be parsed, if not all can be."""
        home = self._targets[0].file.path
        return sorted(
            self._homes.union(paths),
            key=lambda path: (-len(posixpath.commonprefix([path, home])), path),
        )

    def _may_use(self, path: str, name: str) -> bool:
        """A look at the text, which spares reading most files that only have a similar word."""
        text = self._codebase.text(path)
        needs_dot = self._are_methods and name == self._name and self._language in ("python", "go")
        before = r"\.[\s\\]*" if needs_dot and path not in self._homes else ""
        return name in text and bool(re.search(rf"{before}{re.escape(name)}(?!\w)", text))

    def _files_with(self, name: str) -> list[str]:
        if all(map(_is_local, self._targets)):
            return []
        paths = self._codebase.holding(name)
        if self._language == "go" and not name[:1].isupper():
            folders = {posixpath.dirname(target.file.path) for target in self._targets}
            return [path for path in paths if posixpath.dirname(path) in folders]
        return paths

    def _aliases(self, file: File, use: Use) -> list[tuple[str, str]]:
        """Where to look next, now that an import or an export has given it another name."""
        if use.alias in ("default", WHOLE_EXPORT):
            folder, base = posixpath.split(file.path)
            stem = base.partition(".")[0]
            paths = self._codebase.holding(posixpath.basename(folder) if stem == "index" else stem)
            if stem == "index":  # as in `require("..")`
                inside = [one for one in self._codebase.paths if one.startswith(folder)]
                scripts = [one for one in inside if language_of(one) == self._language]
                paths = paths + [one for one in scripts if _INDEX.search(self._codebase.text(one))]
            return [("default", path) for path in paths]
        is_shared = use.alias in file.facts.scopes[file.facts.exports].names
        paths = self._codebase.holding(use.alias) if is_shared else []
        return [(use.alias, path) for path in (file.path, *paths)]

    def _judge(self, file: File, use: Use, name: str) -> Site | None:
        found = self._resolver.resolve(file, use.expression)
        defined = entities(found)
        if len(defined) > 1 and use.arguments:
            found = [*(defined := best_overloads(self._resolver, file, use, defined))]
        hits = [one for one in defined if one.key in self._keys]
        if use.kind == "key" and self._language == "python":  # only a data class takes its fields
            hits = [one for one in hits if one.symbol.kind == "field"]
        if use.kind == "binding":
            if not hits or (file.path, use.line) in self._places:
                return None
            use = replace(use, kind="write")
        if hits:
            is_sole = len(hits) == len(found)
            # Java's overloads and the other languages' namesakes are alternatives, not a union.
            is_union = self._language in RESOLVED - {"java"}
            certain = len(hits) == len(defined) or is_union
            return Site(file.path, use.line, use.kind, certain, file, use, is_sole)
        if name != self._name:
            return None
        if any(map(self._is_related, defined)):
            return Site(file.path, use.line, use.kind, False, file, use)
        if use.kind == "key" or not self._may_be_ours(use, found):
            return None
        return Site(file.path, use.line, use.kind, self._is_only_candidate(use, found), file, use)

    def _may_be_ours(self, use: Use, found: Values) -> bool:
        if isinstance(use.expression, Name) and self._language in RESOLVED:
            is_unbound = not found or found == [Foreign(self._name)] or ANYTHING in found
            return is_unbound and (self._language == "java" or not self._is_member)
        if self._language in ("go", "java", "rust") and not self._is_member:
            return (not found and use.kind in ("import", "type")) or (
                self._language == "rust" and not found
            )
        return not found or any(map(_may_forward, found))

    def _is_only_candidate(self, use: Use, found: Values) -> bool:
        """In typed code, a member that only one type has is that type's, whatever the receiver."""
        is_typed = self._language != "python" and not self._targets[0].file.path.endswith("js")
        if found or not (is_typed and self._is_member and isinstance(use.expression, Member)):
            return False
        if self._is_unique is None:
            others = {one.key for one in find_targets(self._resolver, self._name)} - self._keys
            # A single word, such as `get`, is likely to be some library's too.
            self._is_unique = not others and bool(re.search(r"[a-z][A-Z_]", self._name))
        return self._is_unique

    def _is_related(self, other: Entity) -> bool:
        """Whether one overrides the other, so that a call of either may run it."""
        if other.key not in self._related:
            self._related[other.key] = any(map(self._is_kin, self._resolver.holders(other)))
        return self._related[other.key]

    def _is_kin(self, holder: Entity) -> bool:
        resolver = self._resolver
        if holder.key in self._ancestor_keys:
            return True
        if any(one.key in self._holder_keys for one in resolver.ancestors(holder)):
            return True
        return self._language in ("go", "script") and any(
            fits_interface(resolver, holder, ours) or fits_interface(resolver, ours, holder)
            for ours in self._holders
        )

    @cached_property
    def _ancestor_keys(self) -> set[object]:
        return {one.key for holder in self._holders for one in self._resolver.ancestors(holder)}


def fits_interface(resolver: Resolver, holder: Entity, interface: Entity) -> bool:
    """Go and TypeScript need no declaration: having the members is enough."""
    is_shape = interface.symbol.kind in ("interface", "object")
    if not is_shape or interface.file.language not in ("go", "script") or holder == interface:
        return False
    return all(resolver.member(holder, name) for name in method_names(resolver, interface))


def method_names(resolver: Resolver, interface: Entity) -> list[str]:
    return [
        name
        for one in (interface, *resolver.ancestors(interface))
        for name, bound in one.file.facts.scopes[one.symbol.body or 0].names.items()
        if one.file.facts.symbols[bound[0]].kind == "method"
    ]


def _may_forward(value: object) -> bool:
    """A library's wrapper, such as a proxy or a lock, may pass a member on to what it holds."""
    if not isinstance(value, Foreign):
        return False
    holder = value.of
    if value is ANYTHING or holder is None:
        return value is ANYTHING
    return not is_container(holder) and any(map(entities, holder.arguments))


def _is_local(target: Entity) -> bool:
    owner = target.owner
    return target.symbol.kind in ("function", "variable", "class") and bool(
        owner and owner.symbol.kind in ("function", "method")
    )


def uses_by_name(resolver: Resolver, name: str, *, is_parsed: bool) -> list[Site]:
    """The lines of code that have a name, whatever it refers to."""
    codebase = resolver.codebase
    sites: list[Site] = []
    for path in codebase.holding(name) if name.rstrip("?!").isidentifier() else ():
        if format_of(path) != "code" or name not in codebase.text(path):
            continue
        if is_parsed and (file := codebase.file_if_affordable(path)):
            uses = [use for use in file.facts.uses(name) if use.kind not in ("import", "key")]
            sites += [Site(path, use.line, use.kind, False, file, use) for use in uses]
        else:
            sites += text_matches(resolver, path, name)
    return one_per_line(sites)
