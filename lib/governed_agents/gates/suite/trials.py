"""The runs of the test command that one check makes. Each happens only when it is asked for."""

from collections.abc import Iterable
from functools import cached_property

from governed_agents.baseline import Contents
from governed_agents.gates.copies import copy_with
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

    @cached_property
    def now(self) -> SuiteRun:
        return run_suite(self.work, self.work.root)

    @cached_property
    def before(self) -> SuiteRun:
        return self.run_with(self.work.originals(self.work.all_changes))

    def run_with(self, replaced: Contents) -> SuiteRun:
        with copy_with(self.work.root, replaced) as copy:
            return run_suite(self.work, copy)


def result(status: Status, run: SuiteRun, *findings: str) -> CheckResult:
    return CheckResult("tests", status, findings, run.process.tail)


def failing(tests: Iterable[str]) -> list[str]:
    return [f"{test} fails" for test in sorted(tests)]
