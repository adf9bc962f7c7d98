"""What implements a type, or overrides a member."""

from ledger_gate.ledger.references.facts import TYPES, Instance
from ledger_gate.ledger.references.resolver import Resolver
from ledger_gate.ledger.references.targets import find_targets
from ledger_gate.ledger.references.uses import Site, find_uses, fits_interface, method_names
from ledger_gate.ledger.references.values import Entity

_Found = list[tuple[Entity, bool]]  # each with whether it is certain


def find_implementations(resolver: Resolver, targets: list[Entity]) -> list[Site]:
    found: _Found = []
    for target in targets:
        if found and resolver.must_stop():
            break
        if target.symbol.kind in TYPES:
            found += _subtypes(resolver, target)
            continue
        for holder in resolver.holders(target):
            for subtype, certain in _subtypes(resolver, holder):
                members = resolver.member(subtype, target.symbol.name)
                found += [(one, certain) for one in members if one.key != target.key]
    return [
        Site(one.file.path, one.symbol.line, "implementation", certain, one.file)
        for one, certain in found
    ]


def _subtypes(resolver: Resolver, root: Entity) -> _Found:
    found: _Found = [(root, True)]
    seen = {root.key}
    for parent, is_certain in found:
        if parent is not root and resolver.must_stop():
            break
        for child, certain in _direct_subtypes(resolver, parent):
            if child.key not in seen:
                seen.add(child.key)
                found.append((child, certain and is_certain))
    return found[1:]


def _direct_subtypes(resolver: Resolver, parent: Entity) -> _Found:
    if not parent.symbol.name or parent.symbol.kind == "impl":
        return []
    found = _by_shape(resolver, parent) if parent.file.language == "go" else []
    for site in find_uses(resolver, [parent]):
        if site.file and site.use:
            named = site.use.expression
            found += [
                (Entity(site.file, index), site.certain)
                for index, symbol in enumerate(site.file.facts.symbols)
                if symbol.bases
                and symbol.kind != "object"
                and any(isinstance(base, Instance) and base.of == named for base in symbol.bases)
            ]
    return found


def _by_shape(resolver: Resolver, interface: Entity) -> _Found:
    names = method_names(resolver, interface)
    if interface.symbol.kind != "interface" or not names:
        return []
    rarest = min(names, key=lambda name: len(resolver.codebase.holding(name, "symbols")))
    holders = [one for method in find_targets(resolver, rarest) for one in resolver.holders(method)]
    return [
        (holder, True)
        for holder in holders
        if holder.symbol.kind == "class"
        and fits_interface(resolver, holder, interface)
        and all(
            _shape(resolver, holder, name) == _shape(resolver, interface, name) for name in names
        )
    ]


def _shape(resolver: Resolver, holder: Entity, method: str) -> list[int]:
    return [len(one.symbol.parameters) for one in resolver.member(holder, method)[:1]]
