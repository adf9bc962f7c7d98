"""The default contract at the main agent's stop, after a turn that changed code."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from governed_agents.baseline import PROSE
from governed_agents.contract import TaskContract
from governed_agents.gates.history import History
from governed_agents.results import Verification
from ledger_gate.clients import transcripts
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.core.verdicts import Decision, Verdict
from ledger_gate.verify import records, starts
from ledger_gate.verify.claims.model import Outcome, Topic
from ledger_gate.verify.claims.records import Records
from ledger_gate.verify.claims.staleness import code_changed_since
from ledger_gate.verify.contract_runs import note_run
from ledger_gate.verify.inspection import as_objective, drop_projects_variables, verify_progress
from ledger_gate.verify.starts import Mark, Progress, RecordedStart

_WHAT_TO_DO = "Repair it. If it is not your doing, or was asked for, say so plainly as you finish."
_PROMPT_SECONDS = 60  # a prompt is in the transcript before its hook runs


def begin_turn(event: Event, context: Context, root: str) -> None:
    """A turn that was interrupted never stopped, so its changes are still to be judged."""
    mark = starts.load(event)
    if mark is None or mark.is_judged or mark.root != root:
        starts.save(event, starts.mark_now(root, context))


def judge_turn(event: Event, context: Context, default: dict[str, Any]) -> Verdict | None:
    if (mark := starts.load(event)) is None or context.storage_fault:
        return None
    done = starts.progress(event, mark, None)
    if isinstance(done.start, RecordedStart):
        has_changed_code = any(not name.endswith(PROSE) for name in done.own)
    else:
        has_changed_code = bool(Records(context.database, event.session_id).code_edits(mark.at))
    found = _verify(event, context, default, mark, done) if has_changed_code else None
    is_due = found and (found.status.is_shortfall or found.has_doubt_for_worker)
    following = starts.mark_now(mark.root, context)  # before the database is locked
    if found and default.get("run_tests"):
        note_run(event, context, default["run_tests"], found, following)
    turn = Records(context.database, event.session_id).turn("")
    if found and is_due and not turn.is_sent_back:
        turn.is_sent_back = True  # which the claim check shares
        Records(context.writing(), event.session_id).save_turn("", turn, context.now)
        reason = f"ledger-gate: this project's contract does not pass:\n\n{found.evidence}"
        return Verdict(
            Decision.DENY, "contract-sent-back", f"{reason}\n\n{_WHAT_TO_DO}", summary=found.summary
        )
    following.is_judged = True
    starts.save(event, following)
    if found is None:
        return None
    ending = f"this project's contract ended {found.status.upper()}"
    notice = "" if found.passed else f"ledger-gate: {ending}: {found.summary[:300]}"
    return Verdict(rule=f"contract-{found.status}", reason=ending, notice=notice)


def _verify(
    event: Event, context: Context, default: dict[str, Any], mark: Mark, done: Progress
) -> Verification | None:
    contract = TaskContract.from_dict(default, objective="The changes of one turn")
    if contract.run_tests and _passed_now(event, context, contract.run_tests, mark.root):
        contract = replace(contract, run_tests=None)
    if not (contract.commands or contract.required_files):
        return None
    context.require_own_process()
    drop_projects_variables(context, runs_its_commands=bool(contract.commands))
    objective = _prompt(event, mark) or contract.objective
    # A council judges a piece of writing, which a turn's code is not.
    contract = replace(contract, objective=objective, verification_mode="deterministic")
    seen = History(records.seen_runs(), began_at=mark.at)
    return records.redacted(verify_progress(contract, Path(mark.root), done, history=seen))


def _passed_now(event: Event, context: Context, command: str, folder: str) -> bool:
    """Whether this very command last passed in that folder, and no code has changed since."""
    words = " ".join(shlex.split(command))
    runs = Records(context.database, event.session_id).runs(Topic.TESTS, Topic.ANY)
    last = next((run for run in runs if (run.command, run.folder) == (words, folder)), None)
    if last is None or last.result is not Outcome.PASSED:
        return False
    return not code_changed_since(last, event, context)


def _prompt(event: Event, mark: Mark) -> str:
    """The person's own words can allow a change to old tests. They are read, and not stored."""
    since = mark.at - _PROMPT_SECONDS
    read = transcripts.read(event.client, event.transcript_path, since)
    prompts = [each for each in read if isinstance(each, transcripts.Message) and each.is_prompt]
    return as_objective(prompts[-1].to_agent or "") if prompts else ""
