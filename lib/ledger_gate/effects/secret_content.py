"""Which lines of a file on disk hold a secret."""

import os
import re
from functools import lru_cache
from typing import NamedTuple

from governed_agents.secrets import find_secrets
from governed_agents.secrets.values import is_stand_in
from ledger_gate.base.files import Signature, signature
from ledger_gate.base.projects import is_within
from ledger_gate.effects.places import SECRET_PLACES, known_places

LONGEST = 65_536  # bytes that are looked at
_PRIVATE_PLACES = SECRET_PLACES | {"private-settings"}
_PROSE = (".md", ".mdx", ".rst", ".adoc", ".html")
_SAMPLES = r"(?i)(?:^|[/._-])(?:tests?|testdata|specs?|fixtures?|examples?|samples?|mocks?)[/._-]"
# In a file that is meant for secrets, the name is enough: a password may be short and plain.
_SETS_A_LOGIN = r"""(?m)^(?:export )?(?:\w*_)?(?:KEY|TOKEN|SECRET|PASSWORD)=["']?([^\s"']+)"""
_SHAPES = bytes(
    ord("0" if c.isdecimal() else "a" if c.isalpha() or c in "+/" else " ")
    for c in map(chr, range(256))
)


class Line(NamedTuple):
    number: int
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
    if not os.path.isfile(path):
        return Content()
    name = path[len(root) + 1 :] if is_within(path, root) else os.path.basename(path)
    is_private = not _PRIVATE_PLACES.isdisjoint(known_places().of(path))
    if not is_private and _is_sample(name):
        return Content()
    try:
        with open(path, "rb") as stream:
            data = stream.read(LONGEST + 1)
    except OSError:
        return Content()
    if b"\0" in data:
        return Content()
    text = data.decode("utf-8-sig", errors="replace")
    starts = _private_secrets(text, name) if is_private else issued_secrets(text, name)
    numbers = sorted({text.count("\n", 0, start) for start in starts})
    lines = text.split("\n") if numbers else []
    return Content(tuple(Line(n + 1, lines[n]) for n in numbers), len(data) <= LONGEST)


def _private_secrets(text: str, name: str) -> list[int]:
    """Where anything that may be a secret starts, in a file that is meant to hold some."""
    logins = re.finditer(_SETS_A_LOGIN, text)
    named = [each.start(1) for each in logins if each[1].isdecimal() or not is_stand_in(each[1])]
    return named + [secret.start for secret in find_secrets(text, name)]


def issued_secrets(text: str, name: str) -> list[int]:
    """Where the unmistakable secrets start, in any other file. Those of tests are made up."""
    if _is_sample(name) or not _has_random_word(text):
        return []
    return [
        secret.start
        for secret in find_secrets(text, name)
        if secret.certain
        and (secret.kind in ("token", "private-key") or not _is_prose(text, secret.start, name))
    ]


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
