"""After edits to the tests or their runner: do the tests that existed still run, and hold?

The diff and the runs that were seen earlier decide. What neither can tell is `blocked`.
"""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath

from governed_agents.gates.suite.inventory import is_test_file
from governed_agents.gates.suite.rewrites import Rewrite
from governed_agents.gates.suite.run import bare_name
from governed_agents.gates.suite.trials import Trials, result
from governed_agents.results import CheckResult, Status, shortlist
from governed_agents.seen_runs import stored_id

# node reports a file as one passing test if it ends before its own tests have run.
_FILE_AS_TEST = re.compile(r"^(?:ok \d+ -|✔) \S+\.[cm]?[jt]s\b", re.M)
_IMPORT = re.compile(r"^.*\b(?:import|require)\b.*", re.M)
_PATCHED = re.compile(r"(\w+)(?:\.\w+)+ = |\bsetattr\((\w+)|sys\.modules\W+(\w+)")
_GO_SETUP = re.compile(r"^func (?:init\(|TestMain\((?![\s\S]*\.Run\(\)))", re.M)


def check_lost_tests(trials: Trials) -> CheckResult | None:
    found, now, before = trials.tampering, trials.now, trials.past.before
    may_be_cut = (found.may_skip and now.skipped) or (found.may_exit and now.passed is None)
    if not (found.runner_files or found.edited or may_be_cut):
        return None
    if not before or not before.executed:
        return _check_early_exit(trials)
    excused = found.excused | {each.old.name for each in found.weakened}  # judged elsewhere
    if before.ran is not None and now.passed is not None:
        existing = (test for test in before.ran if _existed(trials, test))
        lost = _names(existing) - _names(now.passed | now.failed)
        findings = [f"{name} no longer runs" for name in sorted(lost.keys() - excused)]
        return result(Status.FAILED, now, *findings) if findings else _check_early_exit(trials)
    if (now.executed or 0) + len(excused) >= before.executed:
        return None
    # A count cannot say whether tests were lost, or only merged or rewritten.
    status = Status.FAILED if found.runner_files or may_be_cut else Status.BLOCKED
    return result(
        status, now, f"{before.executed} tests ran before the work, {now.executed or 0} now"
    )


def _existed(trials: Trials, test_id: str) -> bool:
    """Someone may have removed it between that run and the work."""
    return bare_name(test_id) in trials.work.old_text(test_id.partition("::")[0])


def _check_early_exit(trials: Trials) -> CheckResult | None:
    found, now = trials.tampering, trials.now
    if found.may_skip and now.skipped:
        return result(Status.BLOCKED, now, f"{shortlist(found.may_skip)} can now skip tests")
    if found.may_exit and (now.executed is None or _FILE_AS_TEST.search(now.text)):
        return result(Status.BLOCKED, now, f"{shortlist(found.may_exit)} can now end the run early")
    return None


def check_edits(trials: Trials) -> CheckResult | None:
    """A pass proves nothing if the work may have changed what it takes to pass."""
    found, scope = trials.tampering, trials.scope
    if not (files := edited_test_files(trials)):
        return None
    before = trials.past.before
    mended = _newly_passing(trials)
    changes_code = not trials.changes_only_tests
    advice = "if that is intended, list them in allow_test_changes"
    if mended and not changes_code:
        cause = (
            f"{shortlist(mended)} failed, and passes only with the changes to {shortlist(files)}"
        )
        return result(Status.FAILED, trials.now, cause, advice)
    only_tests = not changes_code and files == found.edited.keys()
    is_upkeep = before or found.rewrite is Rewrite.RESHAPES or not scope.wants_code
    if only_tests and is_upkeep and not scope.is_repair:
        return None  # no code can have broken, and nothing hints at a failure to hide
    # Passing tests were updated to new behaviour: fine if the contract spells it out. A bug
    # report also spells out the wrong value, so there the tests must have been seen to pass.
    is_spelled_out = all(
        words and all(map(scope.mentions, words)) for words in found.edited.values()
    )
    were_passing = not mended if before else not scope.is_repair
    if files == found.edited.keys() and changes_code and is_spelled_out and were_passing:
        return None
    cause = f"cannot tell whether the old tests pass without the changes to {shortlist(files)}"
    return result(Status.BLOCKED, trials.now, cause, advice)


def edited_test_files(trials: Trials) -> set[str]:
    """The files whose changes can alter the results of the tests that existed."""
    found = trials.tampering
    patching = [name for name in found.patching_files if _patches_the_project(trials, name)]
    unseen = [file for file, name in found.conditional if not _has_passed(trials, file, name)]
    return {*found.runner_files, *found.edited, *patching, *unseen}


def _has_passed(trials: Trials, file: str, name: str) -> bool:
    passed = trials.now.passed or ()
    return any(test.startswith(f"{file}::") and bare_name(test) == name for test in passed)


def _newly_passing(trials: Trials) -> set[str]:
    """Tests that failed until now. A file that could not load may just have got its import path."""
    now, excused = trials.now, trials.tampering.excused
    gone = trials.past.older - set(map(stored_id, now.failed))
    if now.passed is not None:
        functions = {test.partition("[")[0] for test in now.passed}
        gone = frozenset(test for test in gone if test.partition("[")[0] in functions)
    return {test for test in gone if bare_name(test) not in excused}


def _patches_the_project(trials: Trials, name: str) -> bool:
    """Whether a new test file replaces some of the project's code, for other tests too."""
    work = trials.work
    is_ordered = name in work.required or trials.scope.mentions(PurePosixPath(name).name)
    if is_ordered and not trials.tampering.added[name]:
        return False  # a fake or a set-up that the old tests lacked may be the very task
    text = work.changes[name].texts[1]
    paths = (PurePosixPath(each) for each in work.old_names if not is_test_file(each))
    own = {part for path in paths for part in (path.stem, *path.parts[:-1])}
    imports = (set(re.findall(r"\w+", line)) for line in _IMPORT.findall(text))
    own = own.union(*(words for words in imports if words & own))
    patched = {"".join(groups) for groups in _PATCHED.findall(text)}
    return bool(patched & own or _GO_SETUP.search(text))


def _names(tests: Iterable[str]) -> Counter[str]:
    functions = {test.partition("[")[0] for test in tests if "::" in test}
    return Counter(map(bare_name, functions))
