"""What the steps of the tests gate share: the run, the diff, and the runs seen earlier."""

import time
from collections.abc import Iterable
from functools import cached_property

from governed_agents.baseline import PROSE, Change
from governed_agents.gates.suite.inventory import is_test_file
from governed_agents.gates.suite.inventory.others import split_rust
from governed_agents.gates.suite.run import SuiteRun, run_suite
from governed_agents.gates.suite.scope import Scope
from governed_agents.gates.suite.tampering import inspect_changes
from governed_agents.gates.work import Work
from governed_agents.results import CheckResult, Status


class Trials:
    def __init__(self, work: Work) -> None:
        self.work, self.scope = work, Scope(work.contract)
        self.tampering = inspect_changes(work, self.scope)
        self.notes: list[str] = []  # for a result that passes
        self.past = work.past(work.contract.run_tests or "")

    @cached_property
    def changes_only_tests(self) -> bool:
        """Or prose, or the way that tests are run."""
        found, changes = self.tampering, self.work.changes
        aside = {*found.runner_files, *found.patching_files}
        return not any(_changes_code(n, each) for n, each in changes.items() if n not in aside)

    @cached_property
    def now(self) -> SuiteRun:
        return self.run()

    def run(self) -> SuiteRun:
        run = run_suite(self.work)
        if seen := run.as_seen(time.time()):
            self.work.record(self.work.contract.run_tests or "", seen)
        return run


def _changes_code(name: str, change: Change) -> bool:
    if is_test_file(name) or name.endswith((*PROSE, ".gitignore")):
        return False
    if name.endswith(".rs"):
        return split_rust(change.before or b"")[0] != split_rust(change.after or b"")[0]
    return True


def result(status: Status, run: SuiteRun, *findings: str) -> CheckResult:
    return CheckResult("tests", status, findings, run.process.tail)


def failing(tests: Iterable[str]) -> list[str]:
    return [f"{test} fails" for test in sorted(tests)]
