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
from governed_agents.open_ended import Reviewers
from governed_agents.report import Report, without_report
from governed_agents.results import Verification, blocked, shortlist
from governed_agents.verification import Start, verify
from ledger_gate.base.git import pinned_git
from ledger_gate.base.hashing import keyed_hash
from ledger_gate.base.paths import pins
from ledger_gate.clients.claude import subagents
from ledger_gate.clients.claude.settings import project_settings, section
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.verify import approval, table
from ledger_gate.verify.admission import TERMS_HEADING
from ledger_gate.verify.authorship import Authorship, authorship
from ledger_gate.verify.seen import seen_runs
from ledger_gate.verify.table import Delegation

_SECONDS = 1700  # under the hook's own deadline, so that the parent still hears why
_LONGEST_TASK = 20_000
_STEERS_OUR_CHECKS = ("GOVERNED_", "GIT_", "RUFF_")
_GATES_OF_CHANGES = ("files", "ast", "tests", "lint")
_INQUIRY = re.compile(
    r"\W*(?:please )?(?:review|find|search|explain|investigate|summari[sz]e|list|read|look|explore"
    r"|research|analy[sz]e|audit|check|describe|locate|compare|what|why|where|which|how)\b",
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
    start = _start(event)
    root = start.root if isinstance(start, Baseline) else root
    changed = _changed(start)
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
            reviewers=Reviewers("claude", context.config.delegation.reviewer_model),
            seconds=deadline - time.monotonic(),
            by_others=by_others,
            history=History(seen_runs(), began_at=delegation.at),
        )

    found = _fairly(check, authorship(event, context, delegation, root, changed or ()))
    if not waiting:
        return found
    checks = (check for check in found.checks if check.check != "contract")
    return Verification((*checks, approval.waiting(waiting)))


def _fairly(check: Callable[[Collection[str]], Verification], shares: Authorship) -> Verification:
    """A shortfall counts only if it stands whoever made the changes that are in dispute."""
    found = check(shares.by_others)
    if not found.status.is_shortfall or found.gate_failed not in _GATES_OF_CHANGES:
        return found
    if shares.undone:
        doubt = f"another agent may have undone its work on {shortlist(shares.undone)}"
    elif shares.disputed and not check(shares.by_others | shares.disputed).status.is_shortfall:
        doubt = f"another agent in this folder may have changed {shortlist(shares.disputed)}"
    else:
        return found
    return found.in_doubt(blocked("authorship", doubt))


def drop_projects_variables(context: Context, *, runs_its_commands: bool) -> None:
    """A project's `env` reaches hooks. Only its approved commands get it, and never our checks."""
    if not runs_its_commands:
        os.environ["PATH"] = pins().search_path
    for file in project_settings(context.session_folder):
        for name in section(file.content, "env").keys() - {"PATH"}:
            if name.startswith(_STEERS_OUR_CHECKS) or not runs_its_commands:
                os.environ.pop(name, None)


def _start(event: Event) -> Start:
    try:
        path = table.start_file(event.session_id, event.agent_id)
        return baseline_file.load(path, keyed_hash, pinned_git())
    except BaselineError:
        return BaselineError("the folder could not be recorded when the subagent started")


def _changed(start: Start) -> list[str] | None:
    """None if that cannot be told, which the gates then report."""
    with contextlib.suppress(BaselineError):
        return list(start.changes()) if isinstance(start, Baseline) else None
    return None


def _task_of(event: Event) -> str:
    task = subagents.prompt(event).partition(TERMS_HEADING)[0].partition("```")[0][:_LONGEST_TASK]
    return task.replace("\0", "").encode(errors="replace").decode().strip()
