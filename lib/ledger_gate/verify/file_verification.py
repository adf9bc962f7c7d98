"""`ledger-gate verify`: a contract against a folder whose work is already done."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from governed_agents.baseline import CACHES, Baseline, BaselineError, NoSuchCommit
from governed_agents.contract import TaskContract, load_contract
from governed_agents.documents import DocumentError
from governed_agents.gates.history import History
from governed_agents.gates.work import Work
from governed_agents.git import Git, GitError
from governed_agents.open_ended import Reviewers
from governed_agents.outcome import judge, settle
from governed_agents.report import Claim, Report
from governed_agents.reputation import ReputationError, ReputationStore
from governed_agents.results import Verification, blocked
from governed_agents.verification import Start, verify
from ledger_gate.clients.registry import started_by_agent
from ledger_gate.verify import approval, records


def verify_file(
    source: Path | TaskContract,
    root: Path,
    base: str | None,
    agent: str | None,
    reviewers: Reviewers,
    *,
    is_the_users: bool = False,
) -> Verification:
    """With `agent`, the work counts as that agent's claim of success, and is scored."""
    path = source if isinstance(source, Path) else root
    try:
        contract = load_contract(source) if isinstance(source, Path) else source
        baseline = Baseline.at_fork(root, base) if base else _default_baseline(root, path, contract)
    except (DocumentError, BaselineError) as error:
        return Verification((blocked("contract", str(error)),))
    if not is_the_users and (refused := approval.refusal(contract, path, root)):
        return Verification((refused,))
    if agent and started_by_agent():
        return Verification((blocked("trust", "an agent may not award scores"),))
    history = History(
        records.seen_runs(), clean_commit=_clean_commit(root, path) if contract.commands else ""
    )
    attempt, found = judge(
        Report(Claim.SUCCESS),
        lambda: verify(contract, root, baseline, reviewers=reviewers, history=history),
    )
    found = records.redacted(found if baseline else _noting_no_base(found))
    if agent:
        try:
            found = settle(ReputationStore(), agent, agent, contract, [attempt], found)
        except ReputationError as error:
            found = Verification((*found.checks, blocked("reputation", str(error))))
    if not started_by_agent():  # an agent that checks its own progress has no outcome yet
        records.note_verification(found, root)
    return found


def _noting_no_base(found: Verification) -> Verification:
    note = "deleted or weakened tests were not looked for; `--base` names where the work began"
    checks = (
        replace(check, findings=(*check.findings, note))
        if check.check == "tests" and check.passed
        else check
        for check in found.checks
    )
    return replace(found, checks=tuple(checks))


def _clean_commit(root: Path, contract_file: Path) -> str:
    """HEAD, if the repository differs from it only in ignored files and the contract itself."""
    try:
        commit = Baseline.at_commit(root, "HEAD").commit or ""
        top = os.fsdecode(Git().run(root, "rev-parse", "--show-toplevel")).rstrip("\n")
        is_clean = all(path == contract_file.resolve() for path in _changed_paths(Path(top)))
    except (BaselineError, GitError):
        return ""
    return commit if is_clean else ""


def _changed_paths(top: Path) -> Iterator[Path]:
    def listed(*arguments: str) -> list[str]:
        return os.fsdecode(Git().run(top, *arguments, "-z")).split("\0")[:-1]

    for entry in listed("status", "--porcelain", "--untracked-files=all", "--no-renames"):
        if CACHES.isdisjoint(entry[3:].split("/")):
            yield top / entry[3:]
    for entry in listed("ls-files", "--stage"):  # `status` does not look into submodules
        if (
            entry.startswith("160000")
            and (inner := top / entry.partition("\t")[2] / ".git").exists()
        ):
            yield from _changed_paths(inner.parent)


def _default_baseline(root: Path, path: Path, contract: TaskContract) -> Start:
    """HEAD, unless the work seems to be in it already: then every fault would look old."""
    try:
        work = Work(contract, root, Baseline.at_commit(root, "HEAD"))
        changes = work.changes
    except NoSuchCommit:
        return None
    except BaselineError as error:
        return error
    for name, change in changes.items():
        is_work = change.before is not None or name in work.required or name.endswith(".py")
        if is_work and root / name != path.resolve():
            return work.baseline
    return None
