"""Reading the audit trail back: checking its chain, and handing it over whole."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from ledger_gate.audit import lines, trail
from ledger_gate.audit.chain import Chain, Problem
from ledger_gate.base.errors import UserError
from ledger_gate.store import local
from ledger_gate.store.preflight_log import whole_journal

Extent = tuple[Path, int]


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
