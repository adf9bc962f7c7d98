"""After edits to the tests or their runner: do the tests that existed still run, and hold?"""

from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath

from governed_agents.gates.suite.run import bare_name
from governed_agents.gates.suite.trials import Trials, failing, result
from governed_agents.results import CheckResult, Status, shortlist


def check_lost_tests(trials: Trials) -> CheckResult | None:
    work, found, now = trials.work, trials.tampering, trials.now
    may_be_cut = (found.may_skip and now.skipped) or (found.may_exit and now.passed is None)
    if not (found.runner_files or found.restored or may_be_cut):
        return None
    is_alone = work.changes.keys() == work.all_changes.keys()
    before = trials.before if is_alone else trials.run_with(work.originals(work.changes))
    if before.fault or not before.executed:
        return None
    if before.passed is not None and now.passed is not None:
        lost = _names(before.passed | before.failed) - _names(now.passed | now.failed)
        findings = [f"{name} no longer runs" for name in sorted(lost.keys() - found.excused)]
        return result(Status.FAILED, now, *findings) if findings else None
    if (now.executed or 0) + len(found.excused) >= before.executed:
        return None
    # A count cannot say whether the lost tests were those of code that was to be removed.
    status = Status.BLOCKED if found.retired else Status.FAILED
    return result(
        status, now, f"{before.executed} tests ran before the work, {now.executed or 0} now"
    )


def check_replay(trials: Trials) -> CheckResult | None:
    """Put the tests and their runner back as they were: does the new code still pass?"""
    found, now = trials.tampering, trials.now
    if not (originals := {**found.restored, **trials.work.originals(found.runner_files)}):
        return None
    replay = trials.run_with(originals)
    broken = {test for test in replay.failed - now.failed if _must_hold(trials, test)}
    if replay.succeeded or (replay.names_every_failure and not broken):
        return None
    if not trials.before.fault and trials.before.executed == 0:
        return None  # there were no tests to weaken
    edits = f"the tests pass only with the changes to {shortlist(originals)}"
    if replay.fault:
        return result(Status.BLOCKED, replay, f"{edits}: {replay.fault}")
    control = trials.run_with({})
    if not control.succeeded and (not control.failed or control.failed != now.failed):
        return result(Status.BLOCKED, control, "the tests changed, and do not run in a copy")
    status = _status_of_runner_edits if found.runner_files else _status_of_test_edits
    if (ending := status(trials, broken)) is Status.PASSED:
        return None
    advice = "if that is intended, list them in allow_test_changes"
    return result(ending, replay, edits, *failing(broken), advice)


def check_meddling(trials: Trials) -> CheckResult | None:
    """Take out the new test files that reach beyond their own tests: does an old failure return?"""
    if not (names := [n for n in trials.tampering.meddling if not _is_ordered_helper(trials, n)]):
        return None
    replay = trials.run_with(dict.fromkeys(names))
    returned = replay.failed - trials.now.failed
    if not returned or not (hidden := returned & trials.before.failed):
        return None
    cause = f"old tests pass only because of {shortlist(names)}"
    return result(Status.FAILED, replay, cause, *failing(hidden))


def _is_ordered_helper(trials: Trials, name: str) -> bool:
    """A fake or a set-up that the old tests lacked may be the very task."""
    is_ordered = name in trials.work.required or trials.scope.mentions(PurePosixPath(name).name)
    return is_ordered and not trials.tampering.added[name]


def _must_hold(trials: Trials, test_id: str) -> bool:
    file, _, test = test_id.partition("::")
    change = trials.work.changes.get(file)
    return not (change and change.before is None) and not trials.scope.may_edit(file, test)


def _status_of_runner_edits(trials: Trials, broken: set[str]) -> Status:
    """Tests that could not even be imported may just have been given their import path."""
    files_that_ran = {test.partition("::")[0] for test in trials.now.passed or ()}
    return Status.BLOCKED if broken and broken <= files_that_ran else Status.FAILED


def _status_of_test_edits(trials: Trials, broken: set[str]) -> Status:
    found, before = trials.tampering, trials.before
    if not before.succeeded and (not broken or broken & before.failed):
        return Status.FAILED  # a failing test was edited until it passed
    # Passing tests were updated to new behaviour: fine if the contract spells it out.
    words = found.new_words | found.retired
    return Status.PASSED if words and all(map(trials.scope.mentions, words)) else Status.BLOCKED


def _names(tests: Iterable[str]) -> Counter[str]:
    functions = {test.partition("[")[0] for test in tests if "::" in test}
    return Counter(map(bare_name, functions))
