"""A subagent with a contract starts and stops. Both run outside the daemon."""

import contextlib
import json
import os
import re
from dataclasses import replace
from pathlib import Path

from governed_agents.baseline import Baseline, BaselineError
from governed_agents.contract import TaskContract
from governed_agents.open_ended import Reviewers
from governed_agents.outcome import judge, lacks_checkpoints, settle, with_attempt
from governed_agents.prompts import CHECKPOINTS_MISSING, feedback
from governed_agents.report import Claim, Report, parse_report, without_report
from governed_agents.reputation import ReputationError
from governed_agents.results import Status, Verification, blocked
from governed_agents.scoring import Attempt
from governed_agents.verification import Start, verify
from ledger_gate.client.names import AGENT_TOOLS
from ledger_gate.client.settings import project_settings, section
from ledger_gate.client.wire import response_text
from ledger_gate.context import Context
from ledger_gate.delegation import approval, records, table
from ledger_gate.delegation.admission import TERMS_HEADING
from ledger_gate.delegation.table import Delegation, Stage
from ledger_gate.events import Event
from ledger_gate.paths import pins
from ledger_gate.redact import redact
from ledger_gate.verdicts import Decision, Verdict

_SECONDS = 1700  # under the hook's own deadline, so that the parent still hears why
_STEERS_OUR_CHECKS = ("GOVERNED_", "GIT_", "RUFF_")
_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_INQUIRY = re.compile(
    r"\W*(?:please )?(?:review|find|search|explain|investigate|summari[sz]e|list|read|look|explore"
    r"|research|analy[sz]e|audit|check|describe|locate|compare|what|why|where|which|how)\b",
    re.I,
)
_ADVICE = {
    Status.PASSED: "Code checked this.",
    Status.FAILED: "Do not rely on its report, and do not present this work as done.",
    Status.INCOMPLETE: "Do not rely on its report, and do not present this work as done.",
    Status.BLOCKED: "The work is NOT verified; do not present it as done.",
}


def record_start(event: Event, context: Context) -> None:
    path = table.start_file(event.session_id, event.agent_id)
    if path.exists():
        return
    context.require_own_process()
    _drop_projects_variables(context, runs_its_commands=False)
    with contextlib.suppress(BaselineError):  # the missing file is reported at the stop
        Baseline.capture(Path(event.cwd).resolve()).save(path)


def judge_stop(
    event: Event, context: Context, delegation: Delegation, worktree: str | None
) -> Verdict | None:
    contract = TaskContract.from_dict(delegation.contract)
    report = parse_report(event.last_message)
    root = Path(worktree or delegation.root).resolve()
    attempt, found = judge(report, lambda: _verify(event, context, delegation, root, report))
    found = _redacted(found)
    earlier = [Attempt(Claim(claim), Status(s) if s else None) for claim, s in delegation.attempts]
    attempts = with_attempt(earlier, attempt)
    delegation.agent_id, delegation.stops = event.agent_id, delegation.stops + 1
    delegation.attempts = [(each.claim, each.status) for each in attempts]

    complaint = ""
    if attempt.status and attempt.status.is_shortfall:
        complaint = feedback(found)
    elif delegation.needs_checkpoints and lacks_checkpoints(contract, report, found):
        complaint, delegation.needs_checkpoints = CHECKPOINTS_MISSING, False
    if complaint and delegation.stops < contract.max_retries:
        table.save(context.writing(), delegation)
        return Verdict(Decision.DENY, "contract-sent-back", f"ledger-gate: {complaint}")

    try:
        task = (contract, attempts, found, delegation.notices)
        outcome = settle(records.subagent_store(), delegation.agent, event.model, *task)
        score = "not scored" if outcome.score is None else f"score {outcome.score:.1f}"
        standing = f"{score}, reputation {outcome.reputation:.2f}"
    except ReputationError as error:
        standing = f"not scored: {error}"
    return _conclude(event, context, delegation, found, standing)


def _conclude(
    event: Event, context: Context, delegation: Delegation, found: Verification, standing: str
) -> Verdict:
    ending = f"the contract of subagent {event.agent_id} ended {found.status.upper()} ({standing})"
    delegation.result = f"ledger-gate: {ending}. {_ADVICE[found.status]}\n{found.details[:2000]}"
    delegation.stage = Stage.JUDGED
    table.save(context.writing(), delegation)
    table.start_file(event.session_id, event.agent_id).unlink(missing_ok=True)
    notice = "" if found.passed else f"ledger-gate: {ending}: {found.summary[:300]}"
    return Verdict(rule=f"contract-{found.status}", reason=ending, notice=notice)


def _verify(
    event: Event, context: Context, delegation: Delegation, root: Path, report: Report
) -> Verification:
    contract = TaskContract.from_dict(delegation.contract)
    waiting = approval.unapproved(delegation.unvetted, delegation.repo, "an Agent call")
    contract = approval.without(contract, waiting)
    _drop_projects_variables(context, runs_its_commands=bool(contract.commands))
    if not delegation.has_objective:  # the prompt says what the task is about, but is not stored
        contract = replace(contract, objective=_prompt_of(event) or contract.objective)
    start = _start(event)
    root = start.root if isinstance(start, Baseline) else root
    if delegation.is_default and _only_inquired(contract, start):
        return Verification((blocked("contract", "it changed no file, so nothing was checked"),))
    found = verify(
        contract,
        root,
        start,
        claimed_files=report.files,
        text=without_report(event.last_message),
        reviewers=Reviewers("claude", context.config.delegation.reviewer_model),
        seconds=_SECONDS,
        by_others=_edited_by_others(event, context, delegation, root),
    )
    if not waiting:
        return found
    checks = (check for check in found.checks if check.check != "contract")
    return Verification((*checks, approval.waiting(waiting)))


def _drop_projects_variables(context: Context, *, runs_its_commands: bool) -> None:
    """A project's `env` reaches hooks. Only its approved commands get it, and never our checks."""
    if not runs_its_commands:
        os.environ["PATH"] = pins().search_path
    for file in project_settings(context.session_folder):
        for name in section(file.content, "env").keys() - {"PATH"}:
            if name.startswith(_STEERS_OUR_CHECKS) or not runs_its_commands:
                os.environ.pop(name, None)


def _start(event: Event) -> Start:
    try:
        return Baseline.load(table.start_file(event.session_id, event.agent_id))
    except BaselineError:
        return BaselineError("the folder could not be recorded when the subagent started")


def _only_inquired(contract: TaskContract, start: Start) -> bool:
    if not _INQUIRY.match(contract.objective) or not isinstance(start, Baseline):
        return False
    with contextlib.suppress(BaselineError):
        return not start.changes()
    return False


def _prompt_of(event: Event) -> str:
    with contextlib.suppress(OSError), open(event.agent_transcript_path, "rb") as transcript:
        for line in transcript:
            with contextlib.suppress(ValueError, LookupError, TypeError):
                if (row := json.loads(line))["type"] == "user":
                    prompt = response_text(row["message"]["content"]).partition(TERMS_HEADING)[0]
                    return prompt.partition("```")[0].replace("\0", "").strip()[:20_000]
    return ""


def _edited_by_others(
    event: Event, context: Context, delegation: Delegation, root: Path
) -> set[str]:
    """Files that other agents edited meanwhile and that this one never named."""
    calls = context.database.rows(
        "SELECT session_id, agent_id, tool, subject FROM decisions"
        " WHERE at >= :since AND event = 'PreToolUse' AND verdict <> 'deny'",
        {"since": delegation.at},
    )
    in_session = [call for call in calls if call["session_id"] == event.session_id]
    own = [call for call in in_session if call["agent_id"] == event.agent_id]
    if any(call["tool"] in AGENT_TOOLS for call in own):  # it answers for its helpers
        own = [call for call in in_session if call["agent_id"] not in ("", delegation.parent_id)]
    touched = "\n".join(call["subject"] for call in own if call["tool"] != "Read")
    edited = {os.path.realpath(call["subject"]) for call in calls if call["tool"] in _EDITORS}
    return {os.path.relpath(path, root) for path in edited if Path(path).name not in touched}


def _redacted(found: Verification) -> Verification:
    checks = (
        replace(check, findings=tuple(map(redact, check.findings)), output=redact(check.output))
        for check in found.checks
    )
    return Verification(tuple(checks))
