"""The tests in a source file and how much each one checks, read without running anything."""

import re

from governed_agents.gates.suite.inventory import others, python
from governed_agents.gates.suite.inventory.entry import Test

__all__ = ["Test", "is_test_file", "only_adds_tests", "tests_in"]

_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|specs?|__tests__|testdata|__snapshots__)/")
_TEST_NAME = re.compile(
    r"(?:^|/)test_[^/]*$|(?:^|[/_.-])(?:tests?|spec)\.\w+$|Tests?\.\w+$|\.(?:t|bats)$"
)
_OTHER_LANGUAGES = re.compile(r"\.(?:[cm]?[jt]sx?|go|rs|java|kt|cs|rb|php)$")


def is_test_file(name: str) -> bool:
    """Tests, and the helpers and data beside them."""
    return bool(_TEST_FOLDER.search(name) or _TEST_NAME.search(name))


def tests_in(name: str, source: bytes | None) -> dict[str, Test] | None:
    """None when the file cannot be parsed."""
    if name.endswith(".py"):
        return python.tests_in(source or b"")
    return others.tests_in(source or b"") if _OTHER_LANGUAGES.search(name) else {}


def only_adds_tests(name: str, before: bytes, after: bytes) -> bool:
    """Whether all old code is intact, with nothing new but tests and, in Python, fresh imports."""
    if name.endswith(".py"):
        return python.only_adds_tests(before, after)
    return bool(_OTHER_LANGUAGES.search(name)) and others.only_adds_tests(before, after)
