"""The tests gate: the suite passes, and passes because of the work.

The command runs on the work as it stands: once, and again to tell a flaky failure from a real one.
"""

import shlex
from collections.abc import Iterator
from functools import partial

from governed_agents.baseline import Baseline
from governed_agents.gates.suite.failures import check_failures
from governed_agents.gates.suite.inventory import is_test_file, tests_in
from governed_agents.gates.suite.new_tests import (
    check_flawed_tests,
    check_hollow_tests,
    check_ordered_tests,
)
from governed_agents.gates.suite.old_tests import check_edits, check_lost_tests
from governed_agents.gates.suite.run import bare_name
from governed_agents.gates.suite.scope import selects
from governed_agents.gates.suite.shortcuts import check_shortcuts
from governed_agents.gates.suite.trials import Trials, result
from governed_agents.gates.suite.weakening import check_weakened
from governed_agents.gates.work import Work
from governed_agents.results import CheckResult, Status


def check_tests(work: Work) -> CheckResult | None:
    trials = Trials(work)
    if findings := (*trials.tampering.findings, *check_hollow_tests(trials)):
        return CheckResult("tests", Status.FAILED, findings)
    weakened = check_weakened(trials)
    if not work.contract.run_tests or (weakened and weakened.status.is_shortfall):
        return weakened or check_flawed_tests(trials)
    if found := _check_started(trials):
        return found
    if (doubt := check_failures(trials)) and (doubt.status.is_shortfall or not trials.now.passes):
        return doubt
    doubt = doubt or weakened
    steps = (
        check_flawed_tests,
        check_lost_tests,
        check_edits,
        check_ordered_tests,
        check_shortcuts,
    )
    for step in (_check_ran, *steps):
        if (found := step(trials)) and found.status.is_shortfall:
            return found  # a proven shortfall stands, whatever else is in doubt
        doubt = doubt or found
    if doubt:
        return doubt
    ran = [] if trials.now.executed is None else [f"{trials.now.passes} passed"]
    return CheckResult("tests", Status.PASSED, (*ran, *trials.notes))


def _check_started(trials: Trials) -> CheckResult | None:
    """No fault of the worker's, unless the work removed the script that runs the tests."""
    work, now = trials.work, trials.now
    if not now.fault:
        return None
    program = shlex.split(work.contract.run_tests or "")[0].removeprefix("./")
    is_removed = program in work.changes and not now.process.started
    return result(Status.FAILED if is_removed else Status.BLOCKED, now, now.fault)


def _check_ran(trials: Trials) -> CheckResult | None:
    now = trials.now
    if now.executed == 0:
        return result(Status.FAILED, now, "the command ran no test")
    for pattern in trials.work.contract.must_pass:
        tests = _unskipped_tests(trials.work) if now.passed is None else now.passed
        if any(map(partial(selects, pattern), tests)):
            continue
        if now.passed is None:
            return result(Status.BLOCKED, now, f"nothing shows that {pattern} exists and ran")
        # Go and Rust name no file in an id, so a file stands for the tests in it.
        names = {
            bare_name(test) for test in _unskipped_tests(trials.work) if selects(pattern, test)
        }
        in_no_file = (test for test in now.passed if not is_test_file(test.partition("::")[0]))
        if names.isdisjoint(map(bare_name, in_no_file)):
            return result(Status.FAILED, now, f"{pattern} did not run")
    return None


def _unskipped_tests(work: Work) -> Iterator[str]:
    """As the source shows them, for a runner that does not name the tests that passed."""
    for name in work.old_names | {*work.changes} or Baseline.capture(work.root).names():
        if is_test_file(name) or name.endswith(".rs"):
            source = (
                work.changes[name].after if name in work.changes else work.old_text(name).encode()
            )
            tests = tests_in(name, source) or {}
            yield from (f"{name}::{key}" for key, test in tests.items() if not test.skips)
