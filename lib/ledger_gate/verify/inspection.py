"""Checking the folder of a subagent that has stopped against its contract."""

import contextlib
import os
import re
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from governed_agents import baseline_file
from governed_agents.baseline import Baseline, BaselineError
from governed_agents.contract import TaskContract
from governed_agents.gates.history import History
from governed_agents.gates.work import Work
from governed_agents.open_ended import Reviewers
from governed_agents.report import Report, without_report
from governed_agents.results import Verification, blocked, shortlist
from governed_agents.verification import Start, verify
from ledger_gate.base.git import pinned_git
from ledger_gate.base.hashing import keyed_hash
from ledger_gate.base.paths import pins
from ledger_gate.clients import registry, transcripts
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.verify import approval, table
from ledger_gate.verify.admission import TERMS_HEADING
from ledger_gate.verify.authorship import Authorship, authorship
from ledger_gate.verify.defaults import unapproved_changes
from ledger_gate.verify.records import seen_runs
from ledger_gate.verify.table import Delegation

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
    waiting = approval.unapproved(delegation.unvetted, delegation.repo, "an Agent call")
    contract = approval.without(contract, waiting)
    drop_projects_variables(context, runs_its_commands=bool(contract.commands))
    if not delegation.has_objective:  # the prompt says what the task is about, but is not stored
        contract = replace(contract, objective=_task_of(event) or contract.objective)
    start = _load_baseline(event)
    root = start.root if isinstance(start, Baseline) else root
    changed = _changed_files(start)
    if delegation.is_default and changed == [] and _INQUIRY.match(contract.objective):
        return Verification((blocked("contract", "it changed no file, so nothing was checked"),))
    deadline = time.monotonic() + _SECONDS

    def check(by_others: Collection[str]) -> Verification:
        return verify(
            contract,
            root,
            start,
            claimed_files=report.files,
            text=without_report(event.last_message),
            reviewers=Reviewers(model=context.config.delegation.reviewer_model),
            seconds=deadline - time.monotonic(),
            by_others=by_others,
            history=History(seen_runs(), began_at=delegation.at),
            needs_change=not _INQUIRY.match(contract.objective),
        )

    authors = authorship(event, context, delegation, root, changed or ())
    found = _check_own_changes(check, authors)
    default = context.config.delegation.default_for(delegation.repo, delegation.agent_type)
    if found.passed and default is not None and changed and isinstance(start, Baseline):
        users = TaskContract.from_dict(default, objective="A subagent's task")
        if doubt := unapproved_changes(Work(users, root, start, by_others=authors.by_others)):
            found = found.in_doubt(doubt)
    if not waiting:
        return found
    checks = (check for check in found.checks if check.check != "contract")
    return Verification((*checks, approval.waiting(waiting)))


def _check_own_changes(
    check: Callable[[Collection[str]], Verification], authors: Authorship
) -> Verification:
    """A shortfall counts only if it stands whoever made the changes that are in dispute."""
    found = check(authors.by_others)
    if not found.status.is_shortfall or found.gate_failed not in _GATES_THAT_READ_CHANGES:
        return found
    if authors.undone:
        doubt = f"another agent may have undone its work on {shortlist(authors.undone)}"
    elif authors.disputed and not check(authors.by_others | authors.disputed).status.is_shortfall:
        doubt = f"another agent in this folder may have changed {shortlist(authors.disputed)}"
    else:
        return found
    return found.in_doubt(blocked("authorship", doubt))


def drop_projects_variables(context: Context, *, runs_its_commands: bool) -> None:
    """A project's `env` reaches hooks. Only its approved commands get it, and never our checks."""
    if not runs_its_commands:
        os.environ["PATH"] = pins().search_path
    for client in registry.every():
        given = client.project_settings().variables(context.session_folder)
        for name in {variable.name for variable in given} - {"PATH"}:
            if name.startswith(_CHECKER_VARIABLE_PREFIXES) or not runs_its_commands:
                os.environ.pop(name, None)


def _load_baseline(event: Event) -> Start:
    try:
        path = table.start_file(event.session_id, event.agent_id)
        return baseline_file.load(path, keyed_hash, pinned_git())
    except (OSError, ValueError):
        return BaselineError("the folder could not be recorded when the subagent started")


def _changed_files(start: Start) -> list[str] | None:
    """None if that cannot be told, which the gates then report."""
    with contextlib.suppress(BaselineError):
        return list(start.changes()) if isinstance(start, Baseline) else None
    return None


def _task_of(event: Event) -> str:
    task = transcripts.subagent_task(event).partition(TERMS_HEADING)[0]
    task = task.partition("```")[0][:_LONGEST_TASK]
    return task.replace("\0", "").encode(errors="replace").decode().strip()
