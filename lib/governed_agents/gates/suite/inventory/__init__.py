"""The tests in a source file and how much each one checks, read without running anything."""

import re

from governed_agents.baseline import PROSE
from governed_agents.gates.suite.inventory import others, python
from governed_agents.gates.suite.inventory.entry import Test

__all__ = ["Test", "altered_setup", "is_test_file", "setup_lines", "tests_in"]

_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|specs?|__tests__|testdata|__snapshots__)/")
_TEST_NAME = re.compile(
    r"(?:^|/)test_[^/]*$|(?:^|[/_.-])(?:tests?|spec)\.\w+$|Tests?\.\w+$|\.(?:t|bats)$"
)
_OTHER_LANGUAGES = re.compile(r"\.(?:[cm]?[jt]sx?|go|rs|java|kt|cs|rb|php)$")


def is_test_file(name: str) -> bool:
    """Tests, and the helpers and data beside them."""
    if name.startswith((".github/", "requirements/")):
        return False
    return bool(_TEST_FOLDER.search(name) or _TEST_NAME.search(name))


def tests_in(name: str, source: bytes | None) -> dict[str, Test] | None:
    """None when the file cannot be parsed."""
    if name.endswith(".py"):
        return python.tests_in(source or b"")
    return others.tests_in(source or b"") if _OTHER_LANGUAGES.search(name) else {}


def setup_lines(name: str, source: bytes) -> list[str] | None:
    """None for a file of data."""
    if name.endswith(".py"):
        return python.setup_lines(source)
    if name.endswith(".rs") and not is_test_file(name):
        source = others.split_rust(source)[1]
    return others.setup_lines(source) if _OTHER_LANGUAGES.search(name) else None


def altered_setup(name: str, before: bytes, after: bytes) -> list[str]:
    """What changed around a file's tests that can alter their results, as new or lost source."""
    if name.endswith(".py"):
        return python.altered_setup(before, after)
    if _OTHER_LANGUAGES.search(name):
        return others.altered_setup(before, after)
    old, new = (text.decode(errors="replace").splitlines() for text in (before, after))
    lines = iter(new)
    is_intact = name.endswith(PROSE) or all(line in lines for line in old)
    return [] if is_intact else [*{*new} - {*old}, ""]
