"""Reading the audit trail back: checking its chain, and handing it over whole."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ledger_gate.audit import lines, trail
from ledger_gate.base.errors import UserError
from ledger_gate.store import local
from ledger_gate.store.preflight_log import whole_journal

_MOST_PROBLEMS = 100

Damage = Literal["edited", "missing", "added", "unreadable"]
Extent = tuple[Path, int]


class Problem(Struct):
    kind: Damage
    file: str
    line: int
    what: str


class Verification(Struct):
    ok: bool
    lines: int
    files: int
    first_seq: int
    last_seq: int
    last_hash: str  # noted down elsewhere, it vouches for every line up to here
    problems: list[Problem]  # the first hundred


def verify() -> Verification:
    head, extents = _snapshot()
    chain, count = Chain(head), 0
    for path, number, line in _lines(extents):
        chain.follow(path.name, number, lines.read_link(line))
        count += 1
    chain.end()
    found = chain.problems
    return Verification(not found, count, len(extents), head.first, head.seq, head.hash, found)


def export(since: float = 0) -> Iterator[bytes]:
    """Every line from `since` on, as written. One that cannot be dated is not held back."""
    first_day = trail.day_of(max(since, 0))
    extents = [each for each in _snapshot()[1] if trail.last_day_in(each[0].name) >= first_day]
    for _, _, line in _lines(extents):
        if not since or (link := lines.read_link(line)) is None or link.at >= since:
            yield line


def _snapshot() -> tuple[trail.Head, list[Extent]]:
    """The trail once it has a line for every decision."""
    whole_journal()
    if trouble := local.write_trouble():
        raise UserError(f"the latest decisions have no audit lines yet: {trouble}.", "storage")
    with trail.up_to_date(local.database()) as head:
        # Retention moves the head before it deletes a file, and may have been cut off between.
        kept = [path for path in trail.files() if trail.first_seq_in(path.name) >= head.first]
        return head, [(path, path.stat().st_size) for path in kept]


def _lines(extents: list[Extent]) -> Iterator[tuple[Path, int, bytes]]:
    for path, left in extents:
        with path.open("rb") as stream:
            for number, line in enumerate(stream, 1):
                if left <= 0:  # written since the snapshot
                    break
                left -= len(line)
                if text := lines.bare(line):
                    yield path, number, text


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
