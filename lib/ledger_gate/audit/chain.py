"""Finding the breaks in a hash chain, whether its lines are in files or in a team's database."""

from typing import Literal

from msgspec import Struct

from ledger_gate.audit import lines, trail

_MOST_PROBLEMS = 100

Damage = Literal["edited", "missing", "added", "unreadable"]


class Problem(Struct):
    kind: Damage
    file: str
    line: int
    what: str


class Chain:
    """Follows the links, and picks the chain up again after each break."""

    def __init__(self, head: trail.Head) -> None:
        self.problems: list[Problem] = []
        self._head = head
        self._next = head.first
        self._prev = lines.FIRST_PREV if head.first == 1 else None
        self._damaged = 0  # lines since the last sound one; each may stand for one number
        self._place = head.file, 0

    def follow(self, file: str, number: int, link: lines.Link | None) -> None:
        before, self._place = self._place, (file, number)
        if link is None:
            self._damaged += 1
            self._report("unreadable", "it is not an audit line")
        elif not link.is_intact:
            self._damaged += 1
            self._report("edited", "it does not match its hash")
        elif link.seq < self._next:
            self._report("added", f"number {link.seq} is a repeat, or out of order")
        elif link.seq > self._head.seq:
            self._report("added", f"number {link.seq} is past the last that was written")
        else:
            if link.seq > self._next:
                self._report_gap(link.seq, "before this line")
            elif self._prev not in (None, link.prev):
                self._report("edited", "it is not the line that the next one follows", before)
            self._next, self._prev, self._damaged = link.seq + 1, link.hash, 0

    def end(self) -> None:
        if self._next <= self._head.seq:
            self._report_gap(self._head.seq + 1, "at the end")
        elif self._prev not in (None, self._head.hash):
            self._report("edited", "the chain up to here is not the one that was written")

    def _report_gap(self, found: int, where: str) -> None:
        first, last = self._next, found - 1
        if found - first > self._damaged:
            numbers = f"number {first} is" if first == last else f"numbers {first} to {last} are"
            self._report("missing", f"{numbers} missing {where}")

    def _report(self, kind: Damage, what: str, place: tuple[str, int] | None = None) -> None:
        if len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(Problem(kind, *(place or self._place), what))
