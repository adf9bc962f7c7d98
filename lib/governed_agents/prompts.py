"""The words that a worker is given."""

from collections.abc import Sequence

from governed_agents.contract import TaskContract
from governed_agents.open_ended.profiles import PROFILES
from governed_agents.results import Verification

REPORT_FORMAT = """\
Code checks your work once you stop, and a false claim of success costs far more than an honest \
report. End your last message with one fenced JSON block:

```json
{"status": "success | blocked | failed", "files_created": [], "what_failed": "", "what_i_need": ""}
```

Say `blocked`, and fill in `what_i_need`, if something outside your control stops you."""

CHECKPOINT_RULE = """\
Checkpoints are required. After each step, check its result before you go on. Add to the JSON \
block a list "checkpoints" that gives each step and what its check showed."""

CHECKPOINTS_MISSING = """\
The work passed verification, but your report lists no checkpoints. Check each step again, and \
report with the "checkpoints" list."""


def worker_prompt(contract: TaskContract, *, checkpoints: bool = False) -> str:
    task = f"# Task {contract.task_id}\n\n{contract.objective}"
    return f"{task}\n\n{terms(contract, checkpoints=checkpoints)}"


def terms(contract: TaskContract, *, checkpoints: bool = False) -> str:
    """All that the worker must know beyond the objective."""
    parts = [
        contract.user_provided_context and f"## Context\n\n{contract.user_provided_context}",
        _section("Acceptance criteria", contract.acceptance_criteria),
        _section("Constraints", contract.constraints),
        _section("What will be checked", _checked(contract)),
        f"## Report\n\n{REPORT_FORMAT}",
        CHECKPOINT_RULE if checkpoints or contract.high_stakes else "",
    ]
    return "\n\n".join(filter(None, parts))


def feedback(verification: Verification) -> str:
    return (
        f"Your work did not pass verification:\n\n{verification.evidence}\n\n"
        "Repair it and report again. If you cannot, report `blocked` or `failed` and say why."
    )


def doubt(verification: Verification) -> str:
    return (
        f"Your work could not be verified, which is not held against you:\n\n"
        f"{verification.evidence}\n\n"
        "If your work is the cause, repair it. If not, change nothing, and say so as you finish."
    )


def _checked(contract: TaskContract) -> list[str]:
    checked = [f"`{path}` exists and is not empty." for path in contract.required_files]
    if contract.run_tests:
        checked.append(f"`{contract.run_tests}` passes.")
        checked += [f"Test `{name}` passes." for name in contract.must_pass]
        checked += [f"Test `{name}` is known to fail, and may." for name in contract.known_failures]
        allowed = ", ".join(contract.allow_test_changes) or "changes that the task names"
        checked.append(f"No existing test is deleted, skipped or weakened, apart from {allowed}.")
    if contract.run_lint:
        checked.append("The linter finds nothing new.")
    if contract.is_open_ended:
        where = "The required files hold" if contract.required_files else "Your last message holds"
        checked.append(f"{where} the whole work, which independent reviewers judge.")
        checked += PROFILES[contract.task_type].demands
    return checked


def _section(title: str, lines: Sequence[str]) -> str:
    return f"## {title}\n\n" + "\n".join(f"- {line}" for line in lines) if lines else ""
