"""Whose fault a failing suite is: the work's, someone else's, chance's, or older than the task."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from governed_agents.baseline import PROSE
from governed_agents.gates.suite.inventory import is_test_file
from governed_agents.gates.suite.run import bare_name
from governed_agents.gates.suite.scope import selects
from governed_agents.gates.suite.setup_faults import lacks_new_import, setup_fault
from governed_agents.gates.suite.trials import Trials, failing, result
from governed_agents.results import CheckResult, Status, shortlist
from governed_agents.seen_runs import SeenRun, stored_id

_UNSEEN = (
    "no run on the code before the work shows whether that is new; list old ones in known_failures"
)
_INCOMPLETE = "the run may have stopped early or failed for more than it names"
# Go, Rust and C tests reach code without naming its file, so theirs would prove nothing.
_SCRIPT = re.compile(r"(?<![\w./-])[\w./-]{1,300}\.(?:py|[cm]?[jt]sx?|rb|php)\b")


def check_failures(trials: Trials) -> CheckResult | None:
    found = _explain(trials, may_rerun=True)
    if found and (fault := setup_fault(trials)):
        return result(Status.BLOCKED, trials.now, fault)
    work = trials.work
    others = [n for n in work.all_changes if n not in work.changes and not n.endswith(PROSE)]
    if found and found.status is Status.FAILED and others and work.changes:
        cause = f"others' edits to {shortlist(others)} may be the cause"
        found = result(Status.BLOCKED, trials.now, *found.findings, cause)
    hints = list(_unmatched_entries(trials))
    trials.notes += hints
    return found and replace(found, findings=(*found.findings, *hints))


def _unmatched_entries(trials: Trials) -> Iterator[str]:
    failed, listed = trials.now.failed, trials.work.contract.known_failures
    unlisted = sorted(failed.difference(listed))
    for entry in (entry for entry in listed if entry not in failed):
        near = [test for test in unlisted if selects(entry, test)]
        near = near or get_close_matches(entry, unlisted, 1)
        advice = f"it takes a full id, such as {near[0]}" if near else "it can be removed"
        yield f"`{entry}` in known_failures matches no failing test; {advice}"


def _explain(trials: Trials, *, may_rerun: bool) -> CheckResult | None:
    now, work, past = trials.now, trials.work, trials.past
    if now.succeeded or now.executed == 0:
        return None
    left = now.failed - _known(trials)
    findings = failing(left or now.failed) or [f"exit code {now.process.exit_code}"]
    failure = result(Status.FAILED, now, *findings)
    if now.failed and not left:
        return _excused(trials, f"known to fail: {shortlist(now.failed)}")
    if not work.baseline or any(map(trials.scope.requires_test, left)):
        return failure
    doubted = {test for test in left if not past.excuses(test, now.reasons.get(test, ""))}
    if left and not doubted and past.before:
        return _old_failures(trials, failure, left, past.before)
    if not may_rerun:
        return result(Status.BLOCKED, now, *findings, "other tests fail each time", *trials.notes)
    # The whole command runs again: a test that the work pollutes would pass on its own.
    again = trials.run()
    if again.fault:
        return result(Status.BLOCKED, now, *findings, f"rerun: {again.fault}")
    if again.succeeded or (doubted and again.is_complete and not doubted & again.failed):
        trials.now = again
        trials.notes.append(f"flaky, failed once: {shortlist(doubted) or 'the command'}")
        return _explain(trials, may_rerun=False)
    if new := [test for test in doubted if past.is_new(test) or _is_added(trials, test)]:
        return result(Status.FAILED, now, *failing(new))
    if (past.before and not past.before.failed) or _fails_even_if_old(trials, left):
        return failure
    cause = "it has not failed in this way ever since before the work" if past.before else _UNSEEN
    doubt = result(Status.BLOCKED, now, *failing(doubted) or findings, cause)
    return replace(doubt, is_for_worker=True)


def _known(trials: Trials) -> set[str]:
    contract = trials.work.contract
    listed = trials.now.failed.intersection(contract.known_failures)
    return {test for test in listed if not any(selects(each, test) for each in contract.must_pass)}


def _excused(trials: Trials, note: str) -> CheckResult | None:
    if not trials.now.is_complete:
        return result(Status.BLOCKED, trials.now, note, _INCOMPLETE)
    trials.notes.append(note)
    return None


def _is_added(trials: Trials, test_id: str) -> bool:
    file = test_id.partition("::")[0]
    if (change := trials.work.changes.get(file)) and change.before is None and file == test_id:
        return True
    return any(test.name == bare_name(test_id) for test in trials.tampering.added.get(file, ()))


def _fails_even_if_old(trials: Trials, failed: frozenset[str]) -> bool:
    """Whether the work falls short no matter when these failures began."""
    work, scope, now = trials.work, trials.scope, trials.now
    if not work.changes or (now.executed and not now.passes) or lacks_new_import(trials):
        return True
    if failed:
        did_what_was_named = any(map(scope.requires_test, now.passed or ()))
        return any(map(scope.requires_file_of, failed)) and not did_what_was_named
    return bool(work.contract.must_pass) or _uses_the_work(trials, _test_source(trials))


def _old_failures(
    trials: Trials, failure: CheckResult, old: frozenset[str], before: SeenRun
) -> CheckResult | None:
    status = _status_of_old_failures(trials, old, before)
    if status is Status.FAILED:
        return failure
    older = f"failed before the work too: {shortlist(old)}"
    if status is Status.BLOCKED:
        advice = "cannot tell whether the task covers that; use must_pass or known_failures"
        return replace(result(Status.BLOCKED, trials.now, older, advice), is_for_worker=True)
    return _excused(trials, older)


def _status_of_old_failures(trials: Trials, old: frozenset[str], before: SeenRun) -> Status:
    """Every failure is an old one that the contract does not name. Is it the task?

    The task's words can add a demand here, and never clear a failure.
    """
    work, scope, now = trials.work, trials.scope, trials.now
    fixed = before.failed.keys() - set(map(stored_id, now.failed))
    if any(map(scope.requires_file_of, old)):
        return Status.BLOCKED if fixed else Status.FAILED
    if (now.executed and not now.passes) or not work.changes:
        return Status.FAILED
    if (now.executed or 0) + len(trials.tampering.excused) < (before.executed or 0):
        return Status.BLOCKED
    if work.contract.must_pass:
        return Status.PASSED
    files = {test.partition("::")[0] for test in old}
    if fixed:  # one that is left in the same file may be the other half of the task
        shared = files.intersection(test.partition("::")[0] for test in fixed)
        return Status.BLOCKED if any(_read(work.root / file) for file in shared) else Status.PASSED
    is_related = any(_may_use_the_work(trials, _read(work.root / file)) for file in files)
    has_new_passes = before.executed is not None and now.passes > before.passes
    if scope.is_repair and not (has_new_passes or work.delivered):
        return Status.BLOCKED
    return Status.BLOCKED if is_related and not has_new_passes else Status.PASSED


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
    return not {*map(_normalized_name, stems)}.isdisjoint(map(_normalized_name, words))


def _normalized_name(name: str) -> str:
    return name.replace("_", "").lower()


def _read(path: Path) -> str:
    return path.read_text(errors="replace") if os.path.isfile(path) else ""
