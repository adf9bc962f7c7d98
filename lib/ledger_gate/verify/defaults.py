"""The user's default contract, which nothing that a model wrote may loosen."""

from dataclasses import replace

from governed_agents.contract import TaskContract
from governed_agents.gates.lint import changed_lint_settings
from governed_agents.gates.placeholders import placeholders
from governed_agents.gates.suite.new_tests import check_hollow_tests
from governed_agents.gates.suite.old_tests import edited_test_files
from governed_agents.gates.suite.shortcuts import check_shortcuts
from governed_agents.gates.suite.trials import Trials
from governed_agents.gates.work import Work
from governed_agents.results import CheckResult, blocked, shortlist

_ADDED_TO = ("acceptance_criteria", "constraints", "required_files")
_COUNCIL = ("verification_mode", "task_type", "council_size", "council_prompt")


def tightened(default: TaskContract, call: TaskContract) -> TaskContract:
    """The default, with what the call demands beyond it. Any field not taken here is the user's."""
    added, taken = list(_ADDED_TO), []
    if not default.run_tests:
        taken += ["run_tests", "known_failures"]
    if default.must_pass or not default.run_tests:
        added.append("must_pass")
    else:  # as a field, it would say that all other tests are beside the task
        wanted = [f"Test `{name}` passes." for name in call.must_pass]
        call = replace(call, acceptance_criteria=[*call.acceptance_criteria, *wanted])
    if default.lint_paths:  # none means all
        added.append("lint_paths")
    if default.run_lint is None and call.run_lint:
        taken.append("run_lint")
    if not default.is_open_ended:
        taken += _COUNCIL
    if not default.user_provided_context:
        taken += ["user_provided_context", "max_context_tokens"]
    if default.max_retries == TaskContract.max_retries > call.max_retries:
        taken.append("max_retries")
    if default.timeout_seconds == TaskContract.timeout_seconds < call.timeout_seconds:
        taken.append("timeout_seconds")
    users, calls = vars(default), vars(call)
    changes = {name: calls[name] for name in taken}
    changes |= {name: list(dict.fromkeys(users[name] + calls[name])) for name in added}
    changes |= {name: max(users[name], calls[name]) for name in ("min_file_size", "high_stakes")}
    return replace(default, **changes)


def unapproved_changes(work: Work) -> CheckResult | None:
    """Changes to what judges the work that the user's own contract, `work.contract`, forbids.

    A task's words can allow them too, but a model wrote those. The worker is not to blame.
    """
    trials = Trials(work)
    findings = [*trials.tampering.findings, *(each.finding for each in trials.tampering.weakened)]
    findings += check_hollow_tests(trials)
    findings += (f"{name} is only a placeholder" for name in placeholders(work))
    files = changed_lint_settings(work) if work.contract.run_lint else []
    if work.contract.run_tests:
        files += edited_test_files(trials)
        findings += shortcut.findings if (shortcut := check_shortcuts(trials)) else ()
    if changes := shortlist(findings or (f"{name} was changed" for name in files)):
        return blocked("default", f"{changes}; only the user's default contract can allow that")
    return None
