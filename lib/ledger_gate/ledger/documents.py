"""Turns one version of a file into the row that the index stores, with secrets masked."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

import msgspec

from governed_agents.secrets import redact_file
from ledger_gate.ledger import sources, terms
from ledger_gate.ledger.database import CODES_ENCODING, Document
from ledger_gate.ledger.file_kinds import is_notebook
from ledger_gate.ledger.syntax.comments import comment_runs
from ledger_gate.ledger.syntax.definition import (
    CALLABLE_KINDS,
    TYPE_KINDS,
    Definition,
    Outline,
)
from ledger_gate.ledger.syntax.outline import outline

_MAX_PASSAGE_LINES = 50
_MAX_OUTLINE_BYTES = 1_000_000  # each member repeats the name of its owner
_PREAMBLE = re.compile(rb"\s*+(?:[#*@\[]|//|/\*|--|template\b)")
_SAMPLE = """
password = "Xk29fjQpw7ZmL4tb"  # as in https://user@host/.a/long_name_2_of_Some4Thing
auth: {key: api_token, cookie: get_credentials()}; connect(-p) to enable bearer username
"""


@cache
def warm_up() -> None:
    """Compiles the patterns that masking usually needs, so that not every forked worker must."""
    for name in ("a.py", "a.yml", "a.md"):
        redact_file(_SAMPLE, name)


def build(root: str, path: str, *, is_plain: bool = False) -> Document | None:
    return document_of(path, sources.read(root, path), is_plain=is_plain)


def document_of(path: str, saved: bytes, *, is_plain: bool = False) -> Document | None:
    text = sources.text_of(saved)
    if not sources.is_fit(path, text):
        return None
    masked = redact_file(text, path)
    data = sources.without_blobs(masked).encode()
    lines = data.removesuffix(b"\n").split(b"\n")
    definitions = [] if is_plain else outline(f"{path}.py" if is_notebook(path) else path, data)
    starts, owners = _passages(lines, definitions)
    comments = [] if is_plain else comment_runs(path, data)
    packed = msgspec.msgpack.encode(Outline(definitions, starts, len(lines), comments))
    if len(packed) > _MAX_OUTLINE_BYTES:
        return document_of(path, saved, is_plain=True)
    bounds = pairwise([*starts, len(lines) + 1])
    types = " ".join(item.name for item in definitions if item.kind in TYPE_KINDS)
    symbols = set(map(terms.whole, terms.words(" ".join({item.name for item in definitions}))))
    names, name_codes = _by_passage(owner.encode() for owner in owners)
    body, body_codes = _by_passage(
        b" \0 ".join(lines[start - 1 : end - 1]) for start, end in bounds
    )
    return Document(
        path=path,
        digest=sources.digest(saved),
        masked_lines=_changed_lines(text, masked),
        outline=packed,
        name_codes=name_codes,
        body_codes=body_codes,
        path_terms=terms.of_bytes(path.encode())[0].encode(),
        types=terms.of_bytes(types.encode())[0].encode(),
        symbols=" ".join(symbols).encode(),
        names=names,
        body=body,
    )


def _changed_lines(text: str, masked: str) -> bytes:
    if masked == text:
        return b""
    pairs = enumerate(zip(text.split("\n"), masked.split("\n"), strict=True))
    return msgspec.msgpack.encode({place: new for place, (old, new) in pairs if new != old})


def _by_passage(texts: Iterable[bytes]) -> tuple[bytes, bytes]:
    found, codes = zip(*map(terms.of_bytes, texts), strict=True)
    return " ".join(found).encode(), "\n".join(codes).encode(CODES_ENCODING)


def _passages(lines: list[bytes], definitions: list[Definition]) -> tuple[list[int], list[str]]:
    """Cuts a file at its definitions. Gives each passage's first line and the name it defines."""
    cuts = {1: ""}
    floor = 1
    for item in definitions:
        if item.is_minor:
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
