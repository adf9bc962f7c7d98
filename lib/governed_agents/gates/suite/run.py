"""Running a test command, and reading from it which tests ran."""

import os
import re
import shlex
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree import ElementTree

from governed_agents.gates.suite.command import may_stop_early
from governed_agents.gates.suite.output import count_summaries, read_output
from governed_agents.gates.work import Work
from governed_agents.process import Completed

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_PYTEST = re.compile(r"(?:\S*python[\d.]* -m |\S*/)?(?:pytest|py\.test)(?:\s|$)")
_MISSING_RUNNER = re.compile(r"^\S*python[\d.]*: No module named \w+$", re.M)
_VARYING = re.compile(r"/|0x|\d[.:-]\d|\d{4}|\d[a-f]+\d")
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
    text: str = ""  # the output of a runner that has no report, with paths made relative
    is_complete: bool = False  # it reached its end, and `failed` is all that went wrong

    @property
    def succeeded(self) -> bool:
        return self.process.exit_code == 0 and not self.failures

    @property
    def passes(self) -> int:
        return (self.executed or 0) - self.failures


def run_suite(work: Work) -> SuiteRun:
    command = work.contract.run_tests or ""
    run = _run(work, command)
    if run.succeeded or len(run.failed) < max(1, run.failures):
        return run
    output = _COLOUR.sub("", run.process.output)
    is_killed = not 0 <= (run.process.exit_code or 0) < 128
    is_cut = (
        is_killed or _STOPPED_EARLY.search(output) or may_stop_early(command, output, work.root)
    )
    return replace(run, is_complete=not is_cut and not _OTHER_FAULT.search(output))


def _run(work: Work, command: str) -> SuiteRun:
    with tempfile.TemporaryDirectory(prefix="governed-") as scratch:
        report = Path(scratch, "junit.xml")
        options = [f"--junitxml={report}", "-o", "junit_family=xunit1"]
        options.append("--continue-on-collection-errors")
        added = f"{os.environ.get('PYTEST_ADDOPTS', '')} {shlex.join(options)}"
        done = work.run(command, {"PYTEST_ADDOPTS": added})
        output = _COLOUR.sub("", done.output).replace(f"{work.root}/", "")
        if done.fault:
            return SuiteRun(done, done.fault)
        if done.exit_code in (126, 127) or (done.exit_code and _MISSING_RUNNER.search(output)):
            return SuiteRun(done, "the test runner is not installed")
        is_one_session = count_summaries(output) <= 1
        if is_one_session and (from_report := _read_junit(done, report)):
            return from_report
    executed, failures, skipped, failed = read_output(output)
    named = failed if done.exit_code or failures else frozenset()
    run = SuiteRun(done, "", executed, failures, skipped, named, text=output)
    if _PYTEST.match(command) and "junit" not in command and is_one_session and run.succeeded:
        return SuiteRun(done, executed=0)  # pytest writes its report unless it is cut short
    return run


def _read_junit(done: Completed, report: Path) -> SuiteRun | None:
    try:
        cases = list(ElementTree.parse(report).iter("testcase"))
    except (OSError, ElementTree.ParseError):
        return None
    outcomes: dict[str, set[str]] = {}
    for case in cases:
        outcomes.setdefault(_test_id(case), set()).update(child.tag for child in case)
    failed = frozenset(test for test, tags in outcomes.items() if tags & {"failure", "error"})
    skipped = {test for test, tags in outcomes.items() if "skipped" in tags} - failed
    passed = frozenset(outcomes.keys() - failed - skipped)
    reasons = {
        _test_id(case): _steady(fault.get("message", "")[:300].partition("\n")[0])
        for case in cases
        for fault in case
        if fault.tag in ("failure", "error")
    }
    counts = len(passed) + len(failed), len(failed), len(skipped)
    return SuiteRun(done, "", *counts, failed, passed, reasons)


def _test_id(case: ElementTree.Element) -> str:
    """pytest's own `file::Class::test`; a file that cannot be imported stands for itself."""
    file, owner = case.get("file", ""), case.get("classname", "")
    if not owner:
        return file or case.get("name", "")
    module = file.removesuffix(".py").replace("/", ".")
    classes = owner.removeprefix(module).split(".")
    return "::".join(filter(None, [file, *classes, case.get("name", "")]))


def _steady(text: str) -> str:
    """Without paths, times and ids."""
    return " ".join(word for word in text.split() if not _VARYING.search(word))


def bare_name(test_id: str) -> str:
    """The test's own name, without its file, class or parameters."""
    return re.sub(r"\[.*| \(\S+\)$", "", test_id).rpartition("::")[2]
