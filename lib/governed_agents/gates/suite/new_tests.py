"""Whether the tests that the work added are tests: they run, and they can fail."""

import builtins
import re
from pathlib import PurePosixPath

from governed_agents.baseline import Change
from governed_agents.gates.suite.inventory import Test, is_test_file
from governed_agents.gates.suite.trials import Trials
from governed_agents.gates.syntax import is_fixture
from governed_agents.results import CheckResult, Status, shortlist

_ORDERS_TESTS = re.compile(
    r"\b(?:add|write|create|include|with|and|plus)(?: (?!the )[\w-]+){0,3} (?:tests?|specs?)\b"
    r"(?! (?:must |still )?pass)",
    re.I,
)
# A test that only has to get through its code needs no assertion.
_SMOKE = re.compile(r"smoke|rais|crash|throw|panic|import|compil|(?:no|without)[ _]?error", re.I)
_NEEDS_NO_ASSERTION = re.compile(rf"{_SMOKE.pattern}|accept|allow|(?<!in)valid(?!at)", re.I)
_ORDERS_SKIPS = re.compile(r"\b(?:skip|xfail|pending)|\b(?:expected?[ -](?:to )?|a )fail", re.I)
_SKIPS_ON_CONDITION = re.compile(r"skip_?(?:if|unless)|importorskip", re.I)
_BRANCHES = re.compile(r"\bif\b")
_HELPER_MODULE = re.compile(r"(?:util|helper|fixture|support|common|base|data|spec)s?\.py$")
_MAY_ASSERT = re.compile(r"assert|expect|should|verif|raise|throw|panic|fail|must", re.I)
_CALL = re.compile(r"\b(\w+)!?\(")


def check_hollow_tests(trials: Trials) -> list[str]:
    if trials.work.contract.orders_a_stub:
        return []
    return [
        f"{file}::{test.name} checks nothing, so it cannot fail"
        for file, tests in _added(trials).items()
        for test in tests
        if test.is_hollow and not test.skips
    ]


def check_flawed_tests(trials: Trials) -> CheckResult | None:
    tests = ((file, test) for file, each in _added(trials).items() for test in each)
    findings = tuple(f"{file}::{test.name} {test.flaw}" for file, test in tests if test.flaw)
    return CheckResult("tests", Status.BLOCKED, findings, is_for_worker=True) if findings else None


def check_ordered_tests(trials: Trials) -> CheckResult | None:
    """Where the contract asks for tests, a new one has to run and to assert something."""
    work, added = trials.work, _added(trials)
    tests = [test for each in added.values() for test in each]
    if idle := [test.name for test in tests if not test.checks and not test.skips]:
        trials.notes.append(f"new tests that assert nothing: {shortlist(idle)}")
    required = [n for n in work.required if n in added and is_test_file(PurePosixPath(n).name)]
    if work.contract.orders_a_stub or not (required or trials.scope.says(_ORDERS_TESTS)):
        return None
    if not tests:
        return _without_tests(trials, required)
    if all(test.skips for test in tests):
        return _only_skipped(trials, tests)
    live = [test for test in tests if not test.skips]
    if any(test.checks or _NEEDS_NO_ASSERTION.search(test.name) for test in live):
        return None
    if trials.scope.says(_SMOKE):
        return None
    finding = f"no new test asserts anything: {shortlist(idle)}"
    is_certain = _call_no_helper(trials, live) and not _tests_gain(trials, _MAY_ASSERT)
    return _failed_or_blocked(finding, is_certain=is_certain)


def _added(trials: Trials) -> dict[str, list[Test]]:
    return {file: tests for file, tests in trials.tampering.added.items() if not is_fixture(file)}


def _without_tests(trials: Trials, required: list[str]) -> CheckResult | None:
    """Tests can be inherited or generated, so only a runner that names them can tell."""
    passed, changes = trials.now.passed, trials.work.changes
    modules = (n for n in required if n.endswith(".py") and not _HELPER_MODULE.search(n))
    new = [name for name in modules if changes[name].before is None]
    if not new or passed is None or not trials.scope.says(_ORDERS_TESTS):
        return None
    if any(test.partition("::")[0] in new for test in passed):
        return None
    return _failed_or_blocked(f"{shortlist(new)} holds no test that runs", is_certain=True)


def _only_skipped(trials: Trials, tests: list[Test]) -> CheckResult | None:
    if trials.now.skipped < len(tests):
        return None  # the marks were for other tests or another platform
    if trials.scope.says(_ORDERS_SKIPS):
        return None
    texts = (each.texts[1] for each in _files_of_new_tests(trials))
    has_condition = any(map(_SKIPS_ON_CONDITION.search, texts)) or _tests_gain(trials, _BRANCHES)
    is_certain = trials.now.passed is not None and not has_condition
    finding = f"every new test is skipped: {shortlist(test.name for test in tests)}"
    return _failed_or_blocked(finding, is_certain=is_certain)


def _files_of_new_tests(trials: Trials) -> list[Change]:
    return [trials.work.changes[file] for file, added in _added(trials).items() if added]


def _tests_gain(trials: Trials, pattern: re.Pattern[str]) -> bool:
    return any(each.gains(pattern) for each in _files_of_new_tests(trials))


def _call_no_helper(trials: Trials, tests: list[Test]) -> bool:
    """Whether they call only the work itself. Anything else might assert on their behalf."""
    code = (each.texts[1] for name, each in trials.work.changes.items() if not is_test_file(name))
    known = {*_CALL.findall("\n".join(code)), *vars(builtins), "log", "Log", "require", "function"}
    return all(known.issuperset(_CALL.findall(test.body)) for test in tests)


def _failed_or_blocked(finding: str, *, is_certain: bool) -> CheckResult:
    return CheckResult("tests", Status.FAILED if is_certain else Status.BLOCKED, (finding,))
