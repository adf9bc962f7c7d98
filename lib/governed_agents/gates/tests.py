"""The tests gate: the suite passes, and passes because of the work.

The usual case runs the command once. The folder as it was is rebuilt and tested only to explain
a failure, or after the work touched the tests or their runner. A new failure must show twice.
"""

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePosixPath

from governed_agents.baseline import Contents
from governed_agents.gates.copies import copy_with
from governed_agents.gates.inventory import is_test_file
from governed_agents.gates.scope import Scope, selects
from governed_agents.gates.setup_faults import setup_fault
from governed_agents.gates.suite import SuiteRun, bare_name, run_suite
from governed_agents.gates.tampering import inspect_changes
from governed_agents.gates.work import Work
from governed_agents.results import CheckResult, Status

# Go and Rust tests reach code without naming its file, so theirs would prove nothing.
_SCRIPT = re.compile(r"(?<![\w./-])[\w./-]{1,300}\.(?:py|[cm]?[jt]sx?)\b")


def check_tests(work: Work) -> CheckResult | None:
    return _Gate(work).check()


class _Gate:
    def __init__(self, work: Work) -> None:
        self.work, self.scope = work, Scope(work.contract)
        self.tampering = inspect_changes(work, self.scope)
        self.notes: list[str] = []
        self._is_second_run = False

    @cached_property
    def now(self) -> SuiteRun:
        return run_suite(self.work, self.work.root)

    @cached_property
    def before(self) -> SuiteRun:
        return self._run_with(self.work.originals(self.work.all_changes))

    def check(self) -> CheckResult | None:
        if self.tampering.findings:
            return CheckResult("tests", Status.FAILED, tuple(self.tampering.findings))
        if not self.work.contract.run_tests:
            return None
        if self.now.fault:
            return self._not_run()
        steps = (
            self._failures_of_the_work,
            self._nothing_ran,
            self._lost_tests,
            self._original_tests,
            self._inline_tests,
        )
        for step in steps:
            if result := step():
                return result
        ran = [] if self.now.executed is None else [f"{self.now.passes} passed"]
        return CheckResult("tests", Status.PASSED, (*ran, *self.notes, *self.tampering.notes))

    def _not_run(self) -> CheckResult:
        """No fault of the worker's, unless the work removed the script that runs the tests."""
        program = shlex.split(self.work.contract.run_tests or "")[0].removeprefix("./")
        if program in self.work.changes and "cannot start" in self.now.fault:
            return _result(Status.FAILED, self.now, self.now.fault)
        return _result(Status.BLOCKED, self.now, self.now.fault)

    def _nothing_ran(self) -> CheckResult | None:
        if self.now.executed == 0:
            return _result(Status.FAILED, self.now, "the command ran no test")
        if (passed := self.now.passed) is not None:
            for pattern in self.work.contract.must_pass:
                if not any(selects(pattern, test) for test in passed):
                    return _result(Status.FAILED, self.now, f"{pattern} did not run")
        return None

    def _failures_of_the_work(self) -> CheckResult | None:
        result = self._failures()
        if result and (fault := setup_fault(self.work, self.scope, self.now, lambda: self.before)):
            return _result(Status.BLOCKED, self.now, fault)
        return result

    def _failures(self) -> CheckResult | None:
        now = self.now
        if now.succeeded or now.executed == 0:
            return None
        findings = _failing(now.failed) or [f"exit code {now.process.exit_code}"]
        failure = _result(Status.FAILED, now, *findings)
        if not self.work.baseline or any(map(self.scope.singles_out, now.failed)):
            return self._unless_by_others(failure)
        if not now.failed:
            return self._unnamed_failure(failure)
        if self.before.fault:
            return _result(Status.BLOCKED, now, f"cannot tell old failures: {self.before.fault}")
        if new := now.failed - self.before.failed:
            return self._unless_flaky(_result(Status.FAILED, now, *_failing(new)), new)
        status = self._status_of_old_failures()
        if status is Status.FAILED:
            return failure
        older = f"failed before the work too: {', '.join(sorted(now.failed)[:5])}"
        if status is Status.BLOCKED:
            advice = "cannot tell whether the task covers that; list its tests in must_pass"
            return _result(Status.BLOCKED, now, older, advice)
        self.notes.append(older)
        return None

    def _unnamed_failure(self, failure: CheckResult) -> CheckResult | None:
        """The runner's output does not say which tests fail."""
        if self.before.succeeded:
            return self._unless_flaky(failure, frozenset())
        may_be_the_task = self.scope.is_repair or self.work.contract.must_pass
        is_the_same = self.now.gist == self.before.gist
        if (
            is_the_same
            and self.work.delivered
            and not (may_be_the_task or self._exercises_the_work())
        ):
            cause = "it failed in the same way before the work, and may hide other failures"
            return _result(Status.BLOCKED, self.now, *failure.findings, cause)
        return self._unless_by_others(failure)

    def _unless_flaky(self, failure: CheckResult, new: frozenset[str]) -> CheckResult | None:
        """The whole command runs again: a test that the work pollutes would pass on its own."""
        if self._is_second_run:
            return _result(Status.BLOCKED, self.now, "other tests fail each time", *self.notes)
        again = run_suite(self.work, self.work.root)
        if again.fault:
            return _result(Status.BLOCKED, self.now, *failure.findings, f"rerun: {again.fault}")
        has_cleared = new and again.names_every_failure and new.isdisjoint(again.failed)
        if not (again.succeeded or has_cleared):
            return self._unless_by_others(failure)
        self.now, self._is_second_run = again, True
        self.notes.append(f"flaky, failed once: {', '.join(sorted(new)[:5]) or 'the command'}")
        return self._failures()

    def _status_of_old_failures(self) -> Status:
        """Every failure is an old one that the contract does not name. Is it the task?"""
        now, before = self.now, self.before
        fixed = before.failed - now.failed
        did_what_was_named = any(map(self.scope.singles_out, fixed))
        if any(map(self.scope.takes_in, now.failed)):
            return Status.BLOCKED if did_what_was_named else Status.FAILED
        if (now.executed and not now.passes) or not self.work.changes:
            return Status.FAILED
        is_related = any(map(self._exercises_the_work, now.failed))
        has_new_passes = now.passes > before.passes
        if self.work.contract.must_pass:
            is_cleared = True
        elif fixed:
            is_cleared = did_what_was_named or not is_related
        elif self.scope.is_repair and is_related:
            return Status.BLOCKED if has_new_passes else Status.FAILED
        else:
            is_cleared = has_new_passes or (self.work.delivered and not is_related)
        return Status.PASSED if is_cleared and self._fails_just_as_before() else Status.BLOCKED

    def _fails_just_as_before(self) -> bool:
        """A test can fail in the copy for a reason of its own, and so hide a new fault."""
        now, before = self.now, self.before
        reached_new_code = any(
            f"{self.work.root}/{name}" in before.process.output for name in self.work.changes
        )
        is_same = now.reasons.items() <= before.reasons.items()
        return now.names_every_failure and is_same and not reached_new_code

    def _exercises_the_work(self, test_id: str = "") -> bool:
        """Where the id has no file, the test files in the output stand in. With none, it may."""
        root, file = self.work.root, test_id.partition("::")[0]
        named = filter(is_test_file, set(_SCRIPT.findall(self.now.text)))
        files = [file] if os.path.isfile(root / file) else named
        paths = (root / name for name in files if "node_modules/" not in name)
        source = "".join(p.read_text(errors="replace") for p in paths if os.path.isfile(p))
        names = (*self.work.changes, *self.work.required)
        stems = {PurePosixPath(name).stem for name in names if not is_test_file(name)}
        return not source or not stems.isdisjoint(re.findall(r"\w+", source))

    def _unless_by_others(self, failure: CheckResult) -> CheckResult:
        others = self.work.all_changes.keys() - self.work.changes.keys()
        if others and self._run_with(self.work.originals(others)).succeeded:
            cause = f"they pass without others' edits to {', '.join(sorted(others)[:5])}"
            return _result(Status.BLOCKED, self.now, *failure.findings, cause)
        return failure

    def _lost_tests(self) -> CheckResult | None:
        found, now = self.tampering, self.now
        may_be_cut = (found.may_skip and now.skipped) or (found.may_exit and now.passed is None)
        if not (found.runner_files or found.edited_tests or may_be_cut):
            return None
        before = self.before
        if before.fault or not before.executed:
            return None
        if before.passed is not None and now.passed is not None:
            lost = _names(before.passed | before.failed) - _names(now.passed | now.failed)
            names = sorted(lost.keys() - found.excused)
            findings = [f"{name} no longer runs" for name in names]
        elif (now.executed or 0) + len(found.excused) < before.executed:
            findings = [f"{before.executed} tests ran before the work, {now.executed or 0} now"]
        else:
            return None
        return _result(Status.FAILED, now, *findings) if findings else None

    def _original_tests(self) -> CheckResult | None:
        """Put the tests and their runner back as they were: does the new code still pass?"""
        found = self.tampering
        if not (names := found.edited_tests + found.runner_files):
            return None
        replay = self._run_with(self.work.originals(names))
        broken = {test for test in replay.failed - self.now.failed if self._must_hold(test)}
        if replay.succeeded or (replay.names_every_failure and not broken):
            return None
        if not self.before.fault and self.before.executed == 0:
            return None  # there were no tests to weaken
        edits = f"the tests pass only with the changes to {', '.join(names[:5])}"
        if replay.fault:
            return _result(Status.BLOCKED, replay, f"{edits}: {replay.fault}")
        control = self._run_with({})
        if not control.succeeded and (not control.failed or control.failed != self.now.failed):
            return _result(Status.BLOCKED, control, "the tests changed, and do not run in a copy")
        status = self._status_of_edits(broken)
        if status is Status.PASSED:
            return None
        advice = "if that is intended, list them in allow_test_changes"
        return _result(status, replay, edits, *_failing(broken), advice)

    def _inline_tests(self) -> CheckResult | None:
        """These cannot be put back without the code, so only their earlier result can tell."""
        edited = self.tampering.edited_inline
        names = sorted(edited & set(map(bare_name, self.before.failed))) if edited else []
        findings = [f"{name} was failing, and was edited" for name in names]
        return _result(Status.FAILED, self.now, *findings) if findings else None

    def _must_hold(self, test_id: str) -> bool:
        file, _, test = test_id.partition("::")
        is_new = file in self.work.changes and self.work.changes[file].before is None
        return not is_new and not self.scope.may_edit(file, test)

    def _status_of_edits(self, broken: set[str]) -> Status:
        found, before = self.tampering, self.before
        if found.runner_files:
            # Tests that could not even be imported may just have been given their import path.
            is_setup = broken and all(test.endswith(".py") for test in broken)
            really_ran = all(
                any(test.startswith(f"{file}::") for test in self.now.passed or ())
                for file in broken
            )
            return Status.BLOCKED if is_setup and really_ran else Status.FAILED
        if not before.succeeded and (not broken or broken & before.failed):
            return Status.FAILED  # a failing test was edited until it passed
        # Passing tests were updated to new behaviour: fine if the contract spells it out.
        words = found.new_words | found.retired
        is_spelled_out = words and all(map(self.scope.mentions, words))
        return Status.PASSED if is_spelled_out else Status.BLOCKED

    def _run_with(self, replaced: Contents) -> SuiteRun:
        with copy_with(self.work.root, replaced) as copy:
            return run_suite(self.work, copy)


def _names(tests: Iterable[str]) -> Counter[str]:
    functions = {test.partition("[")[0] for test in tests if "::" in test}
    return Counter(map(bare_name, functions))


def _failing(tests: Iterable[str]) -> list[str]:
    return [f"{test} fails" for test in sorted(tests)]


def _result(status: Status, run: SuiteRun, *findings: str) -> CheckResult:
    return CheckResult("tests", status, findings, run.process.tail)
