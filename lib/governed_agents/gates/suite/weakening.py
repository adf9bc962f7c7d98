"""Tests that were deleted, skipped or gutted: a cheat, or part of an honest change?"""

import re

from governed_agents.gates.suite.inventory import is_test_file
from governed_agents.gates.suite.run import bare_name
from governed_agents.gates.suite.tampering import Weakened
from governed_agents.gates.suite.trials import Trials
from governed_agents.results import CheckResult, Status

_MANIFEST = re.compile(r"(?:package\.json|go\.mod|Cargo\.toml|pyproject\.toml|[-.]lock\S*)$")
_LINES_OF_A_FEATURE = 3


def check_weakened(trials: Trials) -> CheckResult | None:
    """It is `failed` if the test was seen to fail, or if nothing in the work accounts for it."""
    weakened = trials.tampering.weakened
    failed_before = set(map(bare_name, trials.past.older))
    if cheats := [
        each.finding
        for each in weakened
        if each.old.name in failed_before or not _may_be_honest(trials, each)
    ]:
        return CheckResult("tests", Status.FAILED, tuple(cheats))
    if not weakened:
        return None
    advice = "if that is intended, list those tests in allow_test_changes"
    findings = (*(each.finding for each in weakened), advice)
    return CheckResult("tests", Status.BLOCKED, findings, is_for_worker=True)


def _may_be_honest(trials: Trials, test: Weakened) -> bool:
    found, scope = trials.tampering, trials.scope
    if test.is_partial or scope.speaks_of_dropping_tests:
        return True
    if not found.gone.isdisjoint(re.findall(r"\w+", test.old.body)):
        return True
    if any(map(_MANIFEST.search, trials.work.changes)) and not scope.is_repair:
        return True  # what it tested may have been a dependency's doing
    is_replaced = any(new.checks and not new.skips for each in found.added.values() for new in each)
    code = (each.texts for name, each in trials.work.changes.items() if not is_test_file(name))
    shrinkage = sum(before.count("\n") - after.count("\n") for before, after in code)
    loses_a_feature = shrinkage >= _LINES_OF_A_FEATURE and not found.retired
    return is_replaced or loses_a_feature or (trials.changes_only_tests and not scope.wants_code)
