"""Which lines of a file on disk hold a secret."""

import re
from functools import lru_cache
from typing import NamedTuple

from governed_agents.secrets import find_secrets
from governed_agents.secrets.values import is_stand_in

LONGEST = 65_536  # bytes that are looked at
_SAMPLES = r"(?i)(?:^|[/._-])(?:tests?|testdata|specs?|fixtures?|examples?|samples?|mocks?)[/._-]"
# In a file that is meant for secrets, the name is enough: a password may be short and plain.
_SETS_A_LOGIN = r"""(?m)^(?:export )?(?:\w*_)?(?:KEY|TOKEN|SECRET|PASSWORD)=["']?([^\s"']+)"""
_SETTINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties", ".xml")


class Line(NamedTuple):
    number: int
    text: str


class Content(NamedTuple):
    secret_lines: tuple[Line, ...] = ()
    is_whole: bool = False  # all of it is text, and was looked at


@lru_cache(maxsize=1024)
def content_of(path: str, name: str, is_private: bool, signature: object) -> Content:
    """`name` is the path within its project. The `signature` keeps the cache fresh."""
    try:
        with open(path, "rb") as stream:
            data = stream.read(LONGEST + 1)
    except OSError:
        return Content()
    if b"\0" in data:
        return Content()
    text = data.decode("utf-8-sig", errors="replace")
    starts = private_secrets(text, name) if is_private else issued_secrets(text, name)
    numbers = sorted({text.count("\n", 0, start) for start in starts})
    lines = text.split("\n") if numbers else []
    return Content(tuple(Line(n + 1, lines[n]) for n in numbers), len(data) <= LONGEST)


def private_secrets(text: str, name: str) -> list[int]:
    """Where anything that may be a secret starts, in a file that is meant to hold some."""
    logins = re.finditer(_SETS_A_LOGIN, text)
    named = [each.start(1) for each in logins if each[1].isdecimal() or not is_stand_in(each[1])]
    return named + [secret.start for secret in find_secrets(text, name)]


def issued_secrets(text: str, name: str) -> list[int]:
    """Where the unmistakable secrets start, in any other file. Those of tests are made up."""
    if not may_hold_issued(text, name) or re.search(_SAMPLES, f"{name}/"):
        return []
    return [secret.start for secret in find_secrets(text, name) if secret.certain]


def may_hold_issued(text: str, name: str) -> bool:
    """A quick test that spares most source files the search: such a secret is long, with digits."""
    if name.endswith(_SETTINGS) or "/." in f"/{name}":
        return True
    shape = text.encode("ascii", "replace").translate(_SHAPES)
    end = 0
    while (start := shape.find(b"a" * 16, end)) >= 0:
        end = shape.find(b" ", start) % (len(shape) + 1)
        run = text[start:end]
        if "AKIA" in run or sum(map(run.count, "0123456789")) > 1:
            return True
    return False


_SHAPES = bytes(
    ord("a" if chr(byte).isalnum() or chr(byte) in "_-+/" else " ") for byte in range(256)
)
