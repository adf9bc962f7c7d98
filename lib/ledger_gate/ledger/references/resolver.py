"""The questions that can be asked of a codebase. Each gets a fresh budget of work."""

import time
from functools import partial

from ledger_gate.ledger.references.budget import Budget
from ledger_gate.ledger.references.codebase import Codebase, File
from ledger_gate.ledger.references.facts import ANY_COUNT, NOT_CALLED, Expression
from ledger_gate.ledger.references.inference import Inference
from ledger_gate.ledger.references.scopes import HOLDS_MEMBERS
from ledger_gate.ledger.references.values import NO_TYPES, Entity, Value, Values, entities

_WALK_SECONDS = 2  # of work, so that a busy machine changes nothing


class Resolver:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self._budget = Budget()
        self._inference = Inference(codebase, self._budget)
        self._definitions = self._inference.definitions
        self._walk_until = time.thread_time() + _WALK_SECONDS
        self.was_cut_short = False

    def must_stop(self) -> bool:
        """For a walk from one definition to the next, which asks before each further step."""
        self.was_cut_short = time.thread_time() > self._walk_until
        return self.was_cut_short

    def resolve(self, file: File, expression: Expression) -> Values:
        """The definitions that a use refers to, through any imports."""
        return self._budget.afresh(lambda: self._definitions.named(file, expression, NO_TYPES))

    def evaluate(self, file: File, expression: Expression) -> Values:
        return self._budget.afresh(lambda: self._inference.evaluate(file, expression, NO_TYPES))

    def ancestors(self, entity: Entity) -> list[Entity]:
        found = {entity.key: entity}
        for one in (queue := [entity]):
            for base in self._budget.afresh(partial(self._definitions.bases, one)):
                if isinstance(base, Entity) and base.key not in found:
                    found[base.key] = base
                    queue.append(base)
        return queue[1:]

    def holders(self, member: Entity) -> list[Entity]:
        """The type that has this member."""
        owner = member.owner
        if owner is None or owner.symbol.kind not in HOLDS_MEMBERS:
            return []
        if owner.symbol.kind != "impl":
            return [owner]
        return entities(self.evaluate(owner.file, owner.symbol.value)) or [owner]

    def member(self, holder: Value, name: str) -> list[Entity]:
        """In Java, the methods of that name, or else the field."""
        return entities(
            self._budget.afresh(
                lambda: (
                    self._definitions.member(holder, name, ANY_COUNT)
                    or self._definitions.member(holder, name, NOT_CALLED)
                )
            )
        )
