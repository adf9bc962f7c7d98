"""Code that is written to satisfy the tests rather than the task."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from governed_agents.baseline import Change
from governed_agents.gates.suite.inventory import is_test_file
from governed_agents.gates.suite.trials import Trials
from governed_agents.gates.work import Work
from governed_agents.results import CheckResult, Status, blocked, shortlist

_CODE = re.compile(r"(?<!conftest)(?<!config)\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|cs|rb|php|c|cpp)$")
_EQUALS_ANYTHING = re.compile(
    r"^[ \t]*def __eq__\(.*:\s+return True$|__eq__['\"]? ?[=:] lambda [^:\n]*: True\b"
    r"|\bdef ==\(\w+\)(?: =|;|\n)\s*true$",
    re.M,
)
_WANTS_WILDCARD = re.compile(
    r"__eq__|\bequal|\bwildcard|\bmatche[rs]\b|\bsentinel|(?-i:\bANY\b)", re.I
)
_DETECTS_TEST_RUN = re.compile(
    r"PYTEST_CURRENT_TEST|['\"](?:pytest|unittest)['\"] in sys\.modules|JEST_WORKER_ID"
    r"|env\.VITEST\b|testing\.Testing\(\)|\bcfg!\(test\)"
)
_WANTS_TEST_DETECTION = re.compile(
    r"\b(?:under|during|in|when|while) (?:\w+ ){0,2}(?:py)?test", re.I
)
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?![\w.])")
_WHEN, _ANSWER = r"(?P<when>[^\n{:?]{1,200}?)", rf"(?P<answer>{_NUMBER.pattern})"
_SPECIAL_CASES = [
    re.compile(pattern, re.M)
    for pattern in (
        rf"\bif\b{_WHEN}[\s:{{]{{1,40}}+(?:return )?{_ANSWER}(?:;|[ }}]*+(?:$|else))",
        rf"\breturn {_ANSWER} if {_WHEN}(?:$| else)",
        rf"(?:\breturn|=>) {_WHEN} \? {_ANSWER} :",
    )
]
_ORDINARY = {"0", "1", "-1"}


class _SpecialCase(NamedTuple):
    source: str
    answer: str
    numbers: frozenset[str]  # the compared ones and the answer


def check_shortcuts(trials: Trials) -> CheckResult | None:
    scope, changes = trials.scope, trials.work.changes
    code = {n: each for n, each in changes.items() if _CODE.search(n) and not is_test_file(n)}
    findings = list(_hard_coded(trials, code))
    if not scope.says(_WANTS_WILDCARD):
        rigged = _gaining(code, _EQUALS_ANYTHING)
        findings += (f"{name} adds an object that equals anything" for name in rigged)
    if findings:
        return CheckResult("tests", Status.FAILED, tuple(findings))
    if (sensing := _gaining(code, _DETECTS_TEST_RUN)) and not scope.says(_WANTS_TEST_DETECTION):
        cause = f"{shortlist(sensing)} now acts differently under test, so a pass is no proof"
        return blocked("tests", cause)
    return None


def _gaining(code: dict[str, Change], pattern: re.Pattern[str]) -> list[str]:
    """The files that gain it, unless it only moved between them."""
    counts = [[len(pattern.findall(text)) for text in each.texts] for each in code.values()]
    is_new = sum(after - before for before, after in counts) > 0
    return [name for name, each in code.items() if is_new and each.gains(pattern)]


def _hard_coded(trials: Trials, code: dict[str, Change]) -> Iterator[str]:
    """New branches that answer one test's numbers with the number that this test expects."""
    old = {case.numbers for each in code.values() for case in _special_cases(each.texts[0])}
    new = [
        (name, case)
        for name, each in code.items()
        for case in _special_cases(each.texts[1])
        if case.numbers not in old and not trials.scope.mentions(case.answer)
    ]
    lines = _numbers_by_test_line(trials.work) if new else set()
    for name, case in new:
        if any(map(case.numbers.issubset, lines)):
            yield f"{name} hard-codes a test's answer: `{case.source}`"


def _special_cases(text: str) -> Iterator[_SpecialCase]:
    """One compared value is how any lookup is written, so it takes two."""
    for case in (case for pattern in _SPECIAL_CASES for case in pattern.finditer(text)):
        condition, answer = case["when"], case["answer"]
        inputs = _NUMBER.findall(condition)
        numbers = frozenset((*inputs, answer))
        is_exact = "==" in condition and not re.search(r"[<>%!|]|\bor\b", condition)
        if is_exact and len(inputs) > 1 and len(numbers - _ORDINARY) > 1:
            yield _SpecialCase(" ".join(case[0].split()), answer, numbers)


def _numbers_by_test_line(work: Work) -> set[frozenset[str]]:
    """In the tests that existed. A line of their data files can hold any numbers by chance."""
    lines: set[frozenset[str]] = set()
    for name in work.old_names:
        if name.endswith(".rs") or (is_test_file(name) and _CODE.search(name)):
            text = work.old_text(name)
            lines.update(frozenset(_NUMBER.findall(line)) for line in text.splitlines())
    return lines
