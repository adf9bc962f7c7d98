"""The tests gate: the suite passes, and passes because of the work.

The command runs on the work as it stands: once, and again to tell a flaky failure from a real one.
"""

import shlex

from governed_agents.gates.suite.failures import check_failures
from governed_agents.gates.suite.new_tests import check_hollow_tests, check_ordered_tests
from governed_agents.gates.suite.old_tests import check_edits, check_lost_tests
from governed_agents.gates.suite.scope import selects
from governed_agents.gates.suite.shortcuts import check_shortcuts
from governed_agents.gates.suite.trials import Trials, result
from governed_agents.gates.work import Work
from governed_agents.results import CheckResult, Status


def check_tests(work: Work) -> CheckResult | None:
    trials = Trials(work)
    if findings := (*trials.tampering.findings, *check_hollow_tests(trials)):
        return CheckResult("tests", Status.FAILED, findings)
    if not work.contract.run_tests:
        return None
    if found := _check_started(trials):
        return found
    if (doubt := check_failures(trials)) and (doubt.status.is_shortfall or not trials.now.passes):
        return doubt
    for step in (_check_ran, check_lost_tests, check_edits, check_ordered_tests, check_shortcuts):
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
    if now.passed is not None:
        for pattern in trials.work.contract.must_pass:
            if not any(selects(pattern, test) for test in now.passed):
                return result(Status.FAILED, now, f"{pattern} did not run")
    return None
