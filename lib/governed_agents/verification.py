"""Checking a contract against a folder. Nobody is scored here."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from governed_agents.baseline import Baseline, BaselineError
from governed_agents.contract import TaskContract
from governed_agents.gates.history import History
from governed_agents.gates.lint import check_lint
from governed_agents.gates.present import check_files
from governed_agents.gates.suite import check_tests
from governed_agents.gates.syntax import check_syntax
from governed_agents.gates.work import Work
from governed_agents.open_ended import MAX_TEXT_CHARACTERS, Reviewers
from governed_agents.results import CheckResult, Status, Verification, blocked

_TEXT_SUFFIXES = (".md", ".markdown", ".txt", ".rst", ".adoc")

Start = Baseline | BaselineError | None  # the folder when work began, or why that is unknown


def capture_start(root: Path) -> Start:
    try:
        return Baseline.capture(root)
    except BaselineError as error:
        return error


def verify(
    contract: TaskContract,
    root: Path,
    start: Start = None,
    *,
    claimed_files: Sequence[str] = (),
    text: str = "",
    reviewers: Reviewers | None = None,
    seconds: float = float("inf"),
    by_others: Collection[str] = (),
    history: History | None = None,
    needs_change: bool = False,
) -> Verification:
    """Run the checks in order, stopping at the first shortfall.

    `text` is open-ended work that is not in a required file. Without `reviewers`, such work gets
    its first two layers only, and the caller adds the council's. Without `history`, no run is
    recorded and only `known_failures` excuses a failure.
    """
    baseline = start if isinstance(start, Baseline) else None
    work = Work(contract, root, baseline, time.monotonic() + seconds, by_others, history)
    checks = list(_gates(work, claimed_files))
    if isinstance(start, BaselineError) and contract.commands:
        checks = [check for check in checks if check.check in ("files", "ast") or check.passed]
        checks.append(blocked("baseline", f"old and new faults cannot be told apart: {start}"))
    if contract.is_open_ended and all(check.passed for check in checks):
        from governed_agents.open_ended.layers import check_layers  # coding tasks never load it

        checks += check_layers(work, work_text(contract, root, text), reviewers)
    is_idle = needs_change and baseline and not contract.is_open_ended
    if is_idle and all(check.passed for check in checks) and _changed_nothing(work):
        cause = "no file was changed, so nothing shows that the task was done"
        checks.append(CheckResult("changes", Status.BLOCKED, (cause,), is_for_worker=True))
    promises = contract.required_files or contract.commands or contract.is_open_ended
    if not promises and all(check.passed for check in checks):
        checks.append(blocked("contract", "it names no file, test or linter, so nothing is proven"))
    return Verification(tuple(checks))


def _changed_nothing(work: Work) -> bool:
    """A required file may lie where changes are not seen, as in an ignored folder."""
    return not work.changes and work.old_names.issuperset(work.required)


def work_text(contract: TaskContract, root: Path, text: str) -> str:
    """The required text files if there are any, else `text`."""
    names = [n for n in Work(contract, root, None).required if n.lower().endswith(_TEXT_SUFFIXES)]
    parts = []
    for name in names:
        with (root / name).open(encoding="utf-8-sig", errors="replace") as file:
            parts.append(file.read(MAX_TEXT_CHARACTERS + 1))
    return "\n\n".join(parts) if parts else text


def _gates(work: Work, claimed_files: Sequence[str]) -> Iterator[CheckResult]:
    gates: dict[str, Callable[[Work], CheckResult | None]] = {
        "files": partial(check_files, claimed=claimed_files),
        "ast": check_syntax,
        "tests": check_tests,
        "lint": check_lint,
    }
    for name, gate in gates.items():
        try:
            result = gate(work)
        except (BaselineError, OSError) as error:
            result = blocked(name, str(error))
        if result:
            yield result
            if result.status.is_shortfall or (name == "files" and not result.passed):
                return
