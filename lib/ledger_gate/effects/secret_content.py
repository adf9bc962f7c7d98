"""Which parts of a file hold a secret."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from governed_agents.secrets import Secret, find_secrets
from governed_agents.secrets.values import is_stand_in
from ledger_gate.base.files import Signature, signature
from ledger_gate.base.projects import is_within
from ledger_gate.effects.places import SECRET_PLACES, known_places

LONGEST = 4 * 2**20  # bytes that are looked at
_BLOCK = 65_536
_MOST_BLOCKS = 4096
_PRIVATE_PLACES = SECRET_PLACES | {"private-settings"}
_PROSE = (".md", ".mdx", ".rst", ".adoc", ".html")
_SAMPLES = r"(?i)(?:^|[/._-])(?:tests?|testdata|specs?|fixtures?|examples?|samples?|mocks?)[/._-]"
# In a file that is meant for secrets, the name is enough: a password may be short and plain.
_SETS_A_LOGIN = r"""(?m)^(?:export )?(?:\w*_)?(?:KEY|TOKEN|SECRET|PASSWORD)=["']?([^\s"']+)"""
_PART_OF_A_KEY = r"(?m)^([A-Za-z\d+/=]{20,})\r?$"
_SHAPES = bytes(
    ord("0" if c.isdecimal() else "a" if c.isalpha() or c in "+/" else " ")
    for c in map(chr, range(256))
)
_plain_blocks: set[tuple[int, str, str]] = set()


class Line(NamedTuple):
    number: int
    from_end: int  # 1 for the last line that was looked at
    text: str


class Content(NamedTuple):
    secret_lines: tuple[Line, ...] = ()
    is_whole: bool = False  # all of it is text, and was looked at


def content_of(path: str, root: str) -> Content:
    """For a real path. A pipe or a device would never end, so it has none."""
    seen = signature(path)
    return _content(path, root, seen) if seen else Content()


@lru_cache(maxsize=4096)
def _content(path: str, root: str, _signature: Signature) -> Content:
    if not os.path.isfile(path) or (_is_sample(_name(path, root)) and not _is_private(path)):
        return Content()
    found: list[tuple[int, str]] = []
    count = 0
    try:
        with open(path, "rb") as stream:
            while stream.tell() < LONGEST and (block := stream.read(_BLOCK)):
                block += stream.readline(LONGEST)
                if b"\0" in block and not count:
                    return Content()
                found += [(count + n, line) for n, line in _lines_in(block, path, root)]
                count += block.count(b"\n") + (not block.endswith(b"\n"))
            is_whole = not stream.read(1)
    except OSError:
        return Content()
    return Content(tuple(Line(n + 1, count - n, line) for n, line in found), is_whole)


def _lines_in(block: bytes, path: str, root: str) -> list[tuple[int, str]]:
    """The lines with a secret, counted from 0. Of a log that grows, only the end is searched."""
    if (key := (hash(block), path, root)) in _plain_blocks:
        return []
    text = block.decode("utf-8-sig", errors="replace")
    numbers = {text.count("\n", 0, secret.start) for secret in secrets_in(text, path, root)}
    if not numbers and len(block) >= _BLOCK:
        if len(_plain_blocks) >= _MOST_BLOCKS:
            _plain_blocks.clear()
        _plain_blocks.add(key)
    lines = text.split("\n") if numbers else []
    return [(n, lines[n]) for n in sorted(numbers)]


def may_hold_secrets(text: str, paths: Iterable[str]) -> bool:
    """A quick test of text that comes from these files."""
    return _has_random_word(text) or any(map(_is_private, paths))


def secrets_in(text: str, path: str, root: str) -> list[Secret]:
    """In a file that is meant to hold some, anything that may be one counts."""
    name = _name(path, root)
    if not _is_private(path):
        return issued_secrets(text, name)
    found = find_secrets(text, name)
    is_key = "private-keys" in known_places().of(path) and "-BEGIN " not in text
    for each in re.finditer(_PART_OF_A_KEY if is_key else _SETS_A_LOGIN, text):
        if each[1].isdecimal() or not is_stand_in(each[1]):
            found.append(Secret(*each.span(1), "assignment", False))
    return found


def issued_secrets(text: str, name: str) -> list[Secret]:
    """The unmistakable secrets, in any other file. Those of tests are made up."""
    if _is_sample(name) or not _has_random_word(text):
        return []
    return [
        secret
        for secret in find_secrets(text, name)
        if secret.certain
        and (secret.kind in ("token", "private-key") or not _is_prose(text, secret.start, name))
    ]


def _name(path: str, root: str) -> str:
    return path[len(root) + 1 :] if is_within(path, root) else os.path.basename(path)


def _is_private(path: str) -> bool:
    return not _PRIVATE_PLACES.isdisjoint(known_places().of(path))


def _is_sample(name: str) -> bool:
    return bool(re.search(_SAMPLES, f"{name}/"))


def _is_prose(text: str, position: int, name: str) -> bool:
    line = text[max(position - 200, 0) : position].rpartition("\n")[2]
    return name.endswith(_PROSE) or line.lstrip().startswith(("# ", "// ", "* "))


def _has_random_word(text: str) -> bool:
    """A quick test that spares most files the search: an issued secret mixes letters and digits."""
    shape = text.encode("ascii", "replace").translate(_SHAPES) + b" "
    end = 0
    while (digit := shape.find(b"0a", end)) >= 0:
        start, end = shape.rfind(b" ", 0, digit) + 1, shape.find(b" ", digit)
        if end - start >= 12 and shape.count(b"0", start, end) > 1:
            return True
    return "AKIA" in text or "ghp_" in text
