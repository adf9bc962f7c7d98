"""Turns one version of a file into the row that the index stores."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import msgspec

from ledger_gate.ledger import sources, terms
from ledger_gate.ledger.syntax.definition import (
    CALLABLE_KINDS,
    TYPE_KINDS,
    VALUE_KINDS,
    Definition,
    Outline,
)
from ledger_gate.ledger.syntax.outline import outline

_MAX_PASSAGE_LINES = 50
_PREAMBLE = re.compile(rb"\s*(?:[#*@\[]|//|/\*|--|template\b)")
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----\r?\n[\w+/=:, -]{20}")


class Document(NamedTuple):
    """`names` and `body` hold one line of terms for each passage of the file."""

    path: str
    digest: bytes
    path_terms: bytes
    types: bytes
    symbols: bytes
    names: bytes
    outline: bytes
    body: bytes


def build(root: str, path: str) -> Document | None:
    data = sources.read(root, path)
    if data is None or _PRIVATE_KEY.search(data):
        return None
    lines = data.removesuffix(b"\n").split(b"\n")
    definitions = outline(path, data)
    starts, owners = _passages(lines, definitions)
    bounds = pairwise([*starts, len(lines) + 1])
    types = " ".join(item.name for item in definitions if item.kind in TYPE_KINDS)
    symbols = {terms.whole(word) for item in definitions for word in terms.words(item.name)}
    return Document(
        path=path,
        digest=sources.digest(data),
        path_terms=terms.of_bytes(path.encode()),
        types=terms.of_bytes(types.encode()),
        symbols=" ".join(symbols).encode(),
        names=_term_lines(owner.encode() for owner in owners),
        outline=msgspec.msgpack.encode(Outline(definitions, starts, len(lines))),
        body=_term_lines(b" ".join(lines[start - 1 : end - 1]) for start, end in bounds),
    )


def _term_lines(texts: Iterable[bytes]) -> bytes:
    """Every term has a space on both sides, so that it can be counted without splitting."""
    return b" %b " % b" \n ".join(map(terms.of_bytes, texts))


def _passages(lines: list[bytes], definitions: list[Definition]) -> tuple[list[int], list[str]]:
    """Cuts a file at its definitions. Gives each passage's first line and the name it defines."""
    cuts = {1: ""}
    floor = 1
    for item in definitions:
        if item.kind in VALUE_KINDS and item.end - item.start < 3:
            continue
        start = item.start
        while start > floor and _PREAMBLE.match(lines[start - 2]):
            start -= 1
        cuts[start] = item.name
        floor = item.line + 1
        if item.kind in CALLABLE_KINDS and any(map(bytes.strip, lines[item.end : item.end + 2])):
            cuts.setdefault(item.end + 1, "")
    starts, owners = [], []
    for start, end in pairwise([*sorted(cuts), len(lines) + 1]):
        is_filler = not cuts[start] and start > 1 and end - start < 3
        for first in () if is_filler else range(start, end, _MAX_PASSAGE_LINES):
            starts.append(first)
            owners.append(cuts[start] if first == start else "")
    return starts, owners
