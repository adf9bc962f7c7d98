"""Running a test command, and reading from it which tests ran."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from governed_agents.gates.suite.command import may_stop_early
from governed_agents.gates.suite.output import count_summaries, passed_tests, read_output
from governed_agents.gates.suite.reports import (
    FAILED,
    PASSED,
    Case,
    numbered,
    read_go_events,
    read_reports,
    with_reporting,
)
from governed_agents.gates.work import Work
from governed_agents.process import Completed
from governed_agents.seen_runs import SeenRun

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_PYTEST = re.compile(r"(?:\S*python[\d.]* -m |\S*/)?(?:pytest|py\.test)(?:\s|$)")
_MISSING_RUNNER = re.compile(r"^\S*python[\d.]*: No module named \w+$", re.M)
_STOPPED_EARLY = re.compile(
    r"^!+ (?:stopping after|\S*Interrupt|_pytest\.outcomes\.Exit)|^INTERNALERROR>"
    r"|^panic: |^Bail out!"
    r"|^error: (?:doc)?test failed(?![\s\S]*^error: \d+ targets? failed)",
    re.M,
)
# A run can fail for these reasons too, which no failing test accounts for.
_OTHER_FAULT = re.compile(
    r"Required test coverage .* not reached|Coverage failure|coverage threshold|Unhandled Errors"
)


@dataclass(frozen=True)
class SuiteRun:
    process: Completed
    fault: str = ""  # why the run says nothing about the work
    executed: int | None = None  # None: the runner's output is not understood
    failures: int = 0
    skipped: int = 0
    failed: frozenset[str] = frozenset()
    passed: frozenset[str] | None = None  # None: the runner does not name passing tests
    reasons: Mapping[str, str] = field(default_factory=dict)  # of failures, without paths or ids
    text: str = ""  # the output, with paths made relative
    is_complete: bool = False  # it reached its end, and `failed` is all that went wrong

    @property
    def succeeded(self) -> bool:
        return self.process.exit_code == 0 and not self.failures

    @property
    def passes(self) -> int:
        return (self.executed or 0) - self.failures

    def as_seen(self, at: float) -> SeenRun | None:
        """None if it would be no evidence for later work."""
        if self.fault or self.executed == 0 or not (self.succeeded or self.is_complete):
            return None
        failures = {test: self.reasons.get(test, "") for test in self.failed}
        ran = None if self.passed is None else self.passed | self.failed
        return SeenRun.of(at, failures, self.executed, self.passes, ran)


def run_suite(work: Work) -> SuiteRun:
    command = work.contract.run_tests or ""
    return _with_completeness(_run(work, command), command, work.root)


def seen_in(command: str, folder: Path, exit_code: int, output: str, at: float) -> SeenRun | None:
    """A run that somebody else made, from its whole output. None unless it is complete."""
    text = _COLOUR.sub("", output).replace(f"{folder}/", "")
    run = _from_text(Completed(exit_code, output), text)
    return _with_completeness(run, command, folder).as_seen(at)


def _with_completeness(run: SuiteRun, command: str, root: Path) -> SuiteRun:
    if run.succeeded or len(run.failed) < max(1, run.failures):
        return run
    output = _COLOUR.sub("", run.process.output)
    is_killed = not 0 <= (run.process.exit_code or 0) < 128
    is_cut = is_killed or _STOPPED_EARLY.search(output) or may_stop_early(command, output, root)
    return replace(run, is_complete=not is_cut and not _OTHER_FAULT.search(output))


def _run(work: Work, command: str) -> SuiteRun:
    with tempfile.TemporaryDirectory(prefix="governed-") as scratch:
        done = work.run(*with_reporting(command, Path(scratch)))
        reports = read_reports(Path(scratch), work.root)
    go_cases, go_text = read_go_events(done.stdout)
    if go_text:
        done, reports = replace(done, stdout=go_text), [*reports, go_cases]
    output = _COLOUR.sub("", done.output).replace(f"{work.root}/", "")
    if done.fault:
        return SuiteRun(done, done.fault)
    if done.exit_code in (126, 127) or (done.exit_code and _MISSING_RUNNER.search(output)):
        return SuiteRun(done, "the test runner is not installed")
    summaries = count_summaries(output)
    if reports and summaries <= len(reports) - bool(go_text):  # every runner is accounted for
        return _from_cases(done, output, [case for report in reports for case in report])
    run = _from_text(done, output)
    if _PYTEST.match(command) and "junit" not in command and summaries <= 1 and run.succeeded:
        return SuiteRun(done, executed=0)  # pytest writes its report unless it is cut short
    return run


def _from_text(done: Completed, output: str) -> SuiteRun:
    executed, failures, skipped, failed = read_output(output)
    named = failed if done.exit_code or failures else frozenset()
    return SuiteRun(done, "", executed, failures, skipped, named, passed_tests(output), text=output)


def _from_cases(done: Completed, output: str, cases: list[Case]) -> SuiteRun:
    failed = frozenset(numbered(case.id for case in cases if case.outcome == FAILED))
    passed = [case.id for case in cases if case.outcome == PASSED]
    reasons = {case.id: case.reason for case in cases if case.outcome == FAILED}
    executed = len(passed) + len(failed)
    counts = executed, len(failed), len(cases) - executed
    return SuiteRun(done, "", *counts, failed, frozenset(passed) - failed, reasons, output)


def bare_name(test_id: str) -> str:
    """The test's own name, without its file, class or parameters."""
    return re.sub(r"(?<=\S)\[.*| \(\S+\)$", "", test_id).rpartition("::")[2]
