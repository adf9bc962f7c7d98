"""Whose fault a failing suite is: the work's, someone else's, chance's, or older than the task."""

import os
import re
from pathlib import Path, PurePosixPath

from governed_agents.gates.suite.inventory import is_test_file
from governed_agents.gates.suite.run import run_suite
from governed_agents.gates.suite.setup_faults import setup_fault
from governed_agents.gates.suite.trials import Trials, failing, result
from governed_agents.results import CheckResult, Status, shortlist

# Go, Rust and C tests reach code without naming its file, so theirs would prove nothing.
_SCRIPT = re.compile(r"(?<![\w./-])[\w./-]{1,300}\.(?:py|[cm]?[jt]sx?|rb|php)\b")


def check_failures(trials: Trials) -> CheckResult | None:
    found = _explain(trials, may_rerun=True)
    if found and (fault := setup_fault(trials)):
        return result(Status.BLOCKED, trials.now, fault)
    return _unless_by_others(trials, found) if found and found.status is Status.FAILED else found


def _explain(trials: Trials, *, may_rerun: bool) -> CheckResult | None:
    now = trials.now
    if now.succeeded or now.executed == 0:
        return None
    findings = failing(now.failed) or [f"exit code {now.process.exit_code}"]
    failure = result(Status.FAILED, now, *findings)
    if not trials.work.baseline or any(map(trials.scope.singles_out, now.failed)):
        return failure
    before = trials.before
    if now.failed and before.fault:
        return result(Status.BLOCKED, now, f"cannot tell old failures: {before.fault}")
    new = now.failed - before.failed
    if new or before.succeeded:
        if not may_rerun:
            return result(Status.BLOCKED, now, "other tests fail each time", *trials.notes)
        return _unless_flaky(trials, result(Status.FAILED, now, *failing(new) or findings), new)
    return _old_failures(trials, failure) if now.failed else _unnamed_failure(trials, failure)


def _unless_flaky(trials: Trials, failure: CheckResult, new: frozenset[str]) -> CheckResult | None:
    """The whole command runs again: a test that the work pollutes would pass on its own."""
    again = run_suite(trials.work, trials.work.root)
    if again.fault:
        return result(Status.BLOCKED, trials.now, *failure.findings, f"rerun: {again.fault}")
    has_cleared = new and again.names_every_failure and new.isdisjoint(again.failed)
    if not (again.succeeded or has_cleared):
        return failure
    trials.now = again
    trials.notes.append(f"flaky, failed once: {shortlist(new) or 'the command'}")
    return _explain(trials, may_rerun=False)


def _unnamed_failure(trials: Trials, failure: CheckResult) -> CheckResult:
    """It failed before the work too, and the runner's output does not say which tests fail."""
    now, work = trials.now, trials.work
    may_be_the_task = trials.scope.is_repair or work.contract.must_pass or not now.gist
    source = _test_source(trials)
    if may_be_the_task or not work.delivered or (source and _uses_the_work(trials, source)):
        return failure
    if now.gist != trials.before.gist:
        return failure
    cause = "it failed in the same way before the work, and may hide other failures"
    return result(Status.BLOCKED, now, *failure.findings, cause)


def _old_failures(trials: Trials, failure: CheckResult) -> CheckResult | None:
    status = _status_of_old_failures(trials)
    if status is Status.FAILED:
        return failure
    older = f"failed before the work too: {shortlist(trials.now.failed)}"
    if status is Status.BLOCKED:
        advice = "cannot tell whether the task covers that; list its tests in must_pass"
        return result(Status.BLOCKED, trials.now, older, advice)
    trials.notes.append(older)
    return None


def _status_of_old_failures(trials: Trials) -> Status:
    """Every failure is an old one that the contract does not name. Is it the task?"""
    work, scope, now, before = trials.work, trials.scope, trials.now, trials.before
    fixed = before.failed - now.failed
    did_what_was_named = any(map(scope.singles_out, fixed))
    if any(map(scope.takes_in, now.failed)):
        return Status.BLOCKED if did_what_was_named else Status.FAILED
    if (now.executed and not now.passes) or not work.changes:
        return Status.FAILED
    files = {test.partition("::")[0] for test in now.failed}
    sources = {_read(work.root / file) for file in files}
    is_related = any(_may_use_the_work(trials, source) for source in sources)
    has_new_passes = now.passes > before.passes
    if work.contract.must_pass:
        is_cleared = True
    elif fixed:
        is_cleared = did_what_was_named or not is_related
    elif scope.is_repair and is_related:
        return Status.BLOCKED if has_new_passes else Status.FAILED
    else:
        is_cleared = has_new_passes or (work.delivered and not is_related)
    return Status.PASSED if is_cleared and _fails_just_as_before(trials) else Status.BLOCKED


def _fails_just_as_before(trials: Trials) -> bool:
    """A test can fail in the copy for a reason of its own, and so hide a new fault."""
    work, now, before = trials.work, trials.now, trials.before
    output = before.process.output
    reached_new_code = any(f"{work.root}/{name}" in output for name in work.changes)
    is_same = now.reasons.items() <= before.reasons.items()
    return now.names_every_failure and is_same and not reached_new_code


def _may_use_the_work(trials: Trials, source: str) -> bool:
    """Where a test's id has no file, the test files in the output stand in. With none, it may."""
    source = source or _test_source(trials)
    return not source or _uses_the_work(trials, source)


def _test_source(trials: Trials) -> str:
    """The text of the test files that the output names."""
    names = filter(is_test_file, set(_SCRIPT.findall(trials.now.text)))
    return "".join(_read(trials.work.root / name) for name in names if "node_modules/" not in name)


def _uses_the_work(trials: Trials, source: str) -> bool:
    """Whether it names a changed or required file: `line_item.rb`, also as `LineItem`."""
    names = (*trials.work.changes, *trials.work.required)
    stems = (PurePosixPath(name).stem for name in names if not is_test_file(name))
    words = set(re.findall(r"[\w-]+", source)) | set(re.findall(r"\w+", source))
    return not {*map(_folded, stems)}.isdisjoint(map(_folded, words))


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


def _read(path: Path) -> str:
    return path.read_text(errors="replace") if os.path.isfile(path) else ""


def _unless_by_others(trials: Trials, failure: CheckResult) -> CheckResult:
    work, now = trials.work, trials.now
    if not (others := work.all_changes.keys() - work.changes.keys()):
        return failure
    alone = trials.run_with(work.originals(others))
    left = alone.failed & now.failed
    only_old_ones = left <= trials.before.failed and not any(map(trials.scope.singles_out, left))
    if alone.succeeded or (alone.names_every_failure and left < now.failed and only_old_ones):
        cause = f"they pass without others' edits to {shortlist(others)}"
        return result(Status.BLOCKED, now, *failure.findings, cause)
    return failure
