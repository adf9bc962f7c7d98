"""Checking the folder of an agent that has stopped against its contract."""

import os
import re
import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from governed_agents.baseline import Baseline
from governed_agents.contract import TaskContract
from governed_agents.gates.history import History
from governed_agents.gates.work import Work
from governed_agents.open_ended import Reviewers
from governed_agents.report import Report, without_report
from governed_agents.results import CheckResult, Status, Verification, blocked, shortlist
from governed_agents.verification import verify
from ledger_gate.base.paths import pins
from ledger_gate.base.projects import is_within
from ledger_gate.clients import registry, transcripts
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.verify import approval, starts
from ledger_gate.verify.admission import TERMS_HEADING
from ledger_gate.verify.defaults import unapproved_changes
from ledger_gate.verify.records import seen_runs
from ledger_gate.verify.starts import Progress
from ledger_gate.verify.table import Delegation
from ledger_gate.workspace import history

_SECONDS = 1700  # under the hook's own deadline, so that the parent still hears why
_LONGEST_TASK = 20_000
_CHECKER_VARIABLE_PREFIXES = ("GOVERNED_", "GIT_", "RUFF_")
_GATES_THAT_READ_CHANGES = ("files", "ast", "tests", "lint")
_INQUIRY = re.compile(
    r"\W*(?:please )?(?:review|find|search|explain|investigate|summari[sz]e|list|read|look|explore"
    r"|research|analy[sz]e|audit|check|run|verify|describe|locate|compare|what|why|where|which|how)\b",
    re.I,
)


def verify_subagent(
    event: Event, context: Context, delegation: Delegation, root: Path, report: Report
) -> Verification:
    contract = TaskContract.from_dict(delegation.contract)
    deadline = time.monotonic() + _SECONDS
    unapproved = approval.unapproved(delegation.unvetted, delegation.repo, "an Agent call")
    actions = approval.actions_of(contract)
    further_tests = [command for command in delegation.unvetted if command not in actions]
    waiting = [action for action in unapproved if action in actions]
    contract = approval.without(contract, waiting)
    drop_projects_variables(context, runs_its_commands=bool(contract.commands))
    if not delegation.has_objective:  # the prompt says what the task is about, but is not stored
        task = transcripts.subagent_task(event).partition(TERMS_HEADING)[0]
        contract = replace(contract, objective=as_objective(task) or contract.objective)
    mark = starts.load(event)
    root = Path(mark.root) if mark else root
    own_agents, other_agents = _agents(event, context, delegation)
    done = starts.progress(event, mark, own_agents)
    is_inquiry = bool(_INQUIRY.match(contract.objective))
    if delegation.is_default and is_inquiry and isinstance(done.start, Baseline) and not done.own:
        return Verification((blocked("contract", "it changed no file, so nothing was checked"),))
    earlier_runs = History(seen_runs(), began_at=delegation.at)
    found = verify_progress(
        contract,
        root,
        done,
        deadline=deadline,
        claimed_files=report.files,
        text=without_report(event.last_message),
        reviewers=Reviewers(model=context.config.delegation.reviewer_model),
        history=earlier_runs,
        needs_change=not is_inquiry,
    )
    for command in further_tests if found.passed else ():
        if command in unapproved:
            note = f"only the default's tests ran. {approval.waiting([command]).findings[0]}"
            checks = [CheckResult("default", Status.PASSED, (note,))]
        else:
            tests = replace(
                contract,
                run_tests=command,
                must_pass=[],
                run_lint=False,
                verification_mode="deterministic",
            )
            further = verify_progress(tests, root, done, deadline=deadline, history=earlier_runs)
            checks = [check for check in further.checks if check not in found.checks]
        found = Verification((*found.checks, *checks))
    if found.status.is_shortfall and (
        undone := _undone(event, delegation, root, done, other_agents)
    ):
        found = found.in_doubt(blocked("authorship", f"another agent undid its work on {undone}"))
    default = context.config.delegation.default_for(delegation.repo, delegation.agent_type)
    if found.passed and default is not None and done.own and isinstance(done.start, Baseline):
        users = TaskContract.from_dict(default, objective="A subagent's task")
        if doubt := unapproved_changes(Work(users, root, done.start, by_others=done.by_others)):
            found = found.in_doubt(doubt)
    if not waiting:
        return found
    checks = [check for check in found.checks if check.check != "contract"]
    return Verification((*checks, approval.waiting(waiting)))


def verify_progress(
    contract: TaskContract, root: Path, done: Progress, deadline: float = 0, **options: Any
) -> Verification:
    """A shortfall counts only if it stands without the files that others changed too."""
    deadline = deadline or time.monotonic() + _SECONDS

    def check(by_others: Collection[str]) -> Verification:
        seconds = deadline - time.monotonic()
        return verify(contract, root, done.start, seconds=seconds, by_others=by_others, **options)

    found = check(done.by_others)
    may_be_others = done.shared and found.gate_failed in _GATES_THAT_READ_CHANGES
    is_doubted = found.status.is_shortfall and may_be_others
    if is_doubted and not check(done.by_others | done.shared).status.is_shortfall:
        doubt = f"somebody else changed {shortlist(done.shared)} too"
        return found.in_doubt(blocked("authorship", doubt))
    return found


def _agents(event: Event, context: Context, delegation: Delegation) -> tuple[set[str], set[str]]:
    """Of this session: those whose changes are the worker's, and the rest."""
    if not registry.get(event.client).names_subagents:
        return {delegation.parent_id}, set()
    rows = context.database.rows(
        "SELECT agent_id, max(json_extract(detail, '$.effects.delegates')) AS delegates"
        " FROM decisions WHERE at >= :since AND session_id = :session GROUP BY agent_id",
        {"since": delegation.at, "session": event.session_id},
    )
    own, active = {event.agent_id}, {row["agent_id"] for row in rows}
    if any(row["delegates"] and row["agent_id"] == event.agent_id for row in rows):
        # It answers for its helpers, and the journal does not say which agents those are.
        own |= active - {"", delegation.parent_id}
    return own, active - own


def _undone(
    event: Event, delegation: Delegation, root: Path, done: Progress, others: set[str]
) -> str:
    """The files that it wrote and another agent put back, as `git stash` does."""

    def written(agent_id: str) -> set[str]:
        paths = history.written_by(event.session_id, agent_id, delegation.at)
        return {os.path.relpath(path, root) for path in paths if is_within(path, str(root))}

    contested = written(event.agent_id) & set().union(*map(written, others))
    return shortlist(contested - done.own)


def drop_projects_variables(context: Context, *, runs_its_commands: bool) -> None:
    """A project's `env` reaches hooks. Only its approved commands get it, and never our checks."""
    if not runs_its_commands:
        os.environ["PATH"] = pins().search_path
    for client in registry.every():
        given = client.project_settings().variables(context.session_folder)
        for name in {variable.name for variable in given} - {"PATH"}:
            if name.startswith(_CHECKER_VARIABLE_PREFIXES) or not runs_its_commands:
                os.environ.pop(name, None)


def as_objective(task: str) -> str:
    task = task.partition("```")[0][:_LONGEST_TASK]
    return task.replace("\0", "").encode(errors="replace").decode().strip()
