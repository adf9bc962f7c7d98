"""The tests that reach a definition, found by following its users outwards."""

import heapq
import math
from collections import Counter
from itertools import count

from ledger_gate.ledger.file_kinds import role_of
from ledger_gate.ledger.references.codebase import File
from ledger_gate.ledger.references.resolver import Resolver
from ledger_gate.ledger.references.targets import definition_at, definitions_in
from ledger_gate.ledger.references.uses import Site, find_uses
from ledger_gate.ledger.references.values import Entity

_ENOUGH_TESTS = 25  # beyond those that use the definition themselves
_MAX_DEFINITIONS = 120
_MAX_FILES = 1500  # that are searched for the users of users
# Distances, in calls that are certain.
_POSSIBLE_USE = 1.5
_THROUGH_ITS_TYPE = 3.0
_THROUGH_A_NEIGHBOUR = 2.0


def find_tests(resolver: Resolver, targets: list[Entity]) -> list[Site]:
    """The nearest first. A test is certain if every step to it is."""
    # Most tests in Ruby are blocks, which define nothing. The lines with a use stand for them.
    uses = find_uses(resolver, [target for target in targets if target.file.language == "ruby"])
    if direct := [site for site in uses if role_of(site.path) == "test"]:
        return sorted(direct, key=lambda site: not site.certain)
    order = count()
    queue = [(0.0, next(order), target, True) for target in targets]
    seen: set[object] = set()
    tests: list[Site] = []
    followed, files_left = 0, _MAX_FILES
    while queue:
        distance, _, entity, certain = heapq.heappop(queue)
        is_late = followed > 0 and resolver.must_stop()
        if is_late and distance > 1:
            break
        if entity.key in seen:
            continue
        seen.add(entity.key)
        if len(tests) >= _ENOUGH_TESTS and distance > 1:
            break
        if is_test(entity):
            tests.append(Site(entity.file.path, entity.symbol.line, "test", certain, entity.file))
        elif not is_late and followed < _MAX_DEFINITIONS + len(targets):
            if distance:  # a very common name would take long, and say little about the target
                if (files := len(resolver.codebase.holding(entity.symbol.name))) > files_left / 8:
                    continue
                files_left -= files
            followed += 1
            for step, user, is_certain in _steps(resolver, entity, is_first=not distance):
                heapq.heappush(queue, (distance + step, next(order), user, certain and is_certain))
    return tests


def is_test(entity: Entity) -> bool:
    is_apart = entity.file.language == "rust" or role_of(entity.file.path) == "test"
    return entity.symbol.is_test and is_apart


def _steps(resolver: Resolver, entity: Entity, is_first: bool) -> list[tuple[float, Entity, bool]]:
    sites = [site for site in find_uses(resolver, [entity]) if site.kind not in ("import", "type")]
    doubt = _POSSIBLE_USE + math.log(1 + sum(not site.certain for site in sites)) / 2
    steps = []
    taken: Counter[str] = Counter()
    for site in sites:
        if site.file and (user := definition_at(site.file, site.line)):
            # Tests of one file are alike, so a few from each file are worth more.
            crowding = 0 if is_first and site.certain else taken[site.path] / 8
            taken[site.path] += is_test(user)
            steps.append(((1 if site.certain else doubt) + crowding, user, site.certain))
        elif site.file and role_of(site.path) == "test":
            steps += _neighbours(site.file, site.line)
    if role_of(entity.file.path) == "test":
        steps += [(1.0, user, True) for user in _asking_for_fixture(resolver, entity)]
        steps += [] if steps else _neighbours(entity.file, entity.symbol.line)
    # The language or a framework may call a member, wherever its type is used.
    is_special = entity.symbol.name.startswith("__")
    distance = 1.0 if is_special else _THROUGH_ITS_TYPE
    return steps + [(distance, holder, False) for holder in resolver.holders(entity)]


def _neighbours(file: File, line: int) -> list[tuple[float, Entity, bool]]:
    """Code that sets tests up serves those that follow it."""
    tests = [one for one in definitions_in(file) if is_test(one) and one.symbol.line >= line]
    return [(_THROUGH_A_NEIGHBOUR, test, False) for test in tests[:3]]


def _asking_for_fixture(resolver: Resolver, fixture: Entity) -> list[Entity]:
    """pytest passes a fixture to each function that has a parameter of its name."""
    if fixture.file.language != "python" or not fixture.symbol.is_decorated:
        return []
    path, name, codebase = fixture.file.path, fixture.symbol.name, resolver.codebase
    reach = path.removesuffix("conftest.py")
    files = [codebase.file(one) for one in codebase.holding(name) if one.startswith(reach)]
    return [
        Entity(file, index)
        for file in filter(None, files)
        for index, symbol in enumerate(file.facts.symbols)
        if symbol.name and any(file.facts.symbols[one].name == name for one in symbol.parameters)
    ]
