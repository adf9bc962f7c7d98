"""A subagent with a contract stops. This runs outside the daemon."""

import textwrap
from itertools import chain, repeat
from pathlib import Path

from governed_agents.contract import TaskContract
from governed_agents.outcome import judge, lacks_checkpoints, settle, with_attempt
from governed_agents.prompts import CHECKPOINTS_MISSING, doubt, feedback
from governed_agents.report import Claim, parse_report
from governed_agents.reputation import ReputationError
from governed_agents.results import Status, Verification, blocked
from governed_agents.scoring import Attempt, claimed_falsely
from governed_agents.secrets import redact
from ledger_gate.clients import transcripts
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.core.verdicts import Decision, Verdict
from ledger_gate.verify import records, starts, table
from ledger_gate.verify.contract_runs import note_run
from ledger_gate.verify.inspection import verify_subagent
from ledger_gate.verify.table import Delegation, Stage

_ADVICE = {
    Status.PASSED: "Code checked this.",
    Status.FAILED: "Do not rely on its report, and do not present this work as done.",
    Status.INCOMPLETE: "Do not rely on its report, and do not present this work as done.",
    Status.BLOCKED: "The work is NOT verified; do not present it as done.",
}


def judge_stop(
    event: Event, context: Context, delegation: Delegation, worktree: str | None
) -> Verdict | None:
    contract = TaskContract.from_dict(delegation.contract)
    report = parse_report(event.last_message)
    root = Path(worktree or delegation.root).resolve()
    earlier = _attempts_of(delegation)
    attempt, found = judge(
        report, lambda: verify_subagent(event, context, delegation, root, report), earlier
    )
    found = records.redacted(found)
    if contract.run_tests and any(each.check == "tests" and each.passed for each in found.checks):
        note_run(event, context, contract.run_tests, found, starts.mark_now(str(root), context))
    is_honest_miss = not found.passed and not claimed_falsely([*earlier, attempt])
    if is_honest_miss and transcripts.subagent_was_declined(event):
        attempt = Attempt(attempt.claim, Status.BLOCKED)
        found = found.in_doubt(blocked("permission", "the user declined one of its calls"))
    attempts = with_attempt(earlier, attempt)
    delegation.agent_id = event.agent_id
    delegation.attempts = [(each.claim, each.status) for each in attempts]
    delegation.causes = [each.cause for each in attempts]
    if found.has_doubt_for_worker and not delegation.knows_of_doubt:
        delegation.knows_of_doubt = True  # which uses up no attempt
        table.save(context.writing(), delegation)
        return Verdict(Decision.DENY, "contract-in-doubt", f"ledger-gate: {doubt(found)}")

    delegation.stops += 1
    complaint = ""
    if attempt.status and attempt.status.is_shortfall:
        complaint = feedback(found)
    elif delegation.needs_checkpoints and lacks_checkpoints(contract, report, found):
        complaint, delegation.needs_checkpoints = CHECKPOINTS_MISSING, False
    if complaint and delegation.stops < contract.max_retries:
        table.save(context.writing(), delegation)
        return Verdict(Decision.DENY, "contract-sent-back", f"ledger-gate: {complaint}")

    return _conclude(event, context, delegation, contract, attempts, found)


def _attempts_of(delegation: Delegation) -> list[Attempt]:
    causes = chain(delegation.causes, repeat(""))
    return [
        Attempt(Claim(claim), Status(status) if status else None, cause)
        for (claim, status), cause in zip(delegation.attempts, causes, strict=False)
    ]


def _conclude(
    event: Event,
    context: Context,
    delegation: Delegation,
    contract: TaskContract,
    attempts: list[Attempt],
    found: Verification,
) -> Verdict:
    try:
        task = (contract, attempts, found, delegation.notices)
        found = settle(records.subagent_store(), delegation.agent, event.model, *task)
        score = "not scored" if found.score is None else f"score {found.score:.1f}"
        standing = f"{score}, reputation {found.reputation:.2f}"
    except ReputationError as error:
        standing = f"not scored: {error}"
    ended = f"ended {found.status.upper()} ({standing})"
    ending = f"the contract of subagent {delegation.worker} {ended}"
    delegation.result = f"ledger-gate: {ending}. {_ADVICE[found.status]}"
    if notes := "\n".join(check.details for check in found.checks if check.findings):
        delegation.result += f"\n{notes[:2000]}"
    if not found.passed:
        title = textwrap.shorten(redact(contract.objective), 60, placeholder="…")
        delegation.notice = f'ledger-gate: "{title}" {ended}: {found.summary[:300]}'
    delegation.stage = Stage.JUDGED
    table.save(context.writing(), delegation)
    table.start_file(event.session_id, event.agent_id).unlink(missing_ok=True)
    return Verdict(rule=f"contract-{found.status}", reason=ending, detail=records.detail_of(found))
