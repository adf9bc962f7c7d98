"""Governing one task from start to finish, with a command-line agent as the worker."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from governed_agents.contract import TaskContract
from governed_agents.engines import EngineReply, EngineRequest, engine_named, run_engine
from governed_agents.open_ended import Reviewers
from governed_agents.orchestrator import AgentSuspendedException, GovernedOrchestrator
from governed_agents.outcome import Outcome, lacks_checkpoints
from governed_agents.prompts import CHECKPOINTS_MISSING, doubt, feedback
from governed_agents.report import parse_report
from governed_agents.results import Verification
from governed_agents.scoring import Level

_log = logging.getLogger("governed_agents")


def spawn_governed(
    contract: TaskContract,
    engine: str = "codex",
    *,
    model: str = "",
    work_dir: str | Path = ".",
    db_path: str | Path | None = None,
    allow_suspended: bool = False,
    reviewers: Reviewers | None = None,
    escalate_to: str = "",
    context: str = "",
    arguments: Sequence[str] = (),
) -> Outcome:
    """Run the worker, verify, send it back with the findings, and score the task once.

    With `escalate_to`, a shortfall is scored at once and that model gets the other attempts.
    """
    program = engine_named(engine).program
    model = model or engine_named(engine).default_model
    task = GovernedOrchestrator(contract, model or program, work_dir, db_path=db_path)
    run = _Run(task, engine, reviewers or Reviewers(engine, model), arguments)
    may_escalate = bool(escalate_to) and escalate_to != model
    findings = ""
    remaining = contract.max_retries
    while True:
        if may_escalate and task.level is Level.SUSPENDED and not allow_suspended:
            may_escalate = False
            run.escalate(escalate_to, "is suspended")
        try:
            prompt = task.spawn_task(allow_suspended=allow_suspended)
        except AgentSuspendedException as refusal:
            return task.record_fault(str(refusal))
        reply = run.ask("\n\n".join(filter(None, [prompt, context, findings])))
        if reply.fault:
            return run.described(task.record_fault(reply.fault))
        if findings := run.first_doubt():
            continue  # which uses up no attempt
        findings, remaining = run.findings(), remaining - 1
        if not findings or not remaining:
            break
        if may_escalate and findings != CHECKPOINTS_MISSING:
            may_escalate = False
            task.finish()
            run.escalate(escalate_to, "did not pass")
    return run.described(task.finish())


class _Run:
    def __init__(
        self, task: GovernedOrchestrator, engine: str, reviewers: Reviewers, extra: Sequence[str]
    ) -> None:
        self._task, self._engine, self._reviewers, self._extra = task, engine, reviewers, extra
        self._reply = EngineReply()
        self._announced = 0
        self._asked_for_checkpoints = self._told_of_doubt = False
        self._found = Verification(())

    def escalate(self, model: str, reason: str) -> None:
        self._task.notices.append(f"{self._task.agent} {reason}, so {model} takes over")
        self._task.hand_over(model)

    def ask(self, prompt: str) -> EngineReply:
        task, engine, extra = self._task, self._engine, self._extra
        program, contract = engine_named(engine).program, task.contract
        if task.model != task.agent and program == "codex":
            engine, extra = "claude", ()  # Codex cannot run the model that supervision chose
        for notice in task.notices[self._announced :]:
            _log.warning(notice)
        self._announced = len(task.notices)
        request = EngineRequest(
            prompt,
            task.work_dir,
            model="" if task.model == program else task.model,
            timeout=contract.timeout_seconds,
            allowed_commands=[contract.run_tests] if contract.run_tests else [],
            arguments=extra,
        )
        self._reply = run_engine(engine, request)
        if not self._reply.fault:
            self._found = task.check(self._reply.text, self._reviewers)
        return self._reply

    def first_doubt(self) -> str:
        if self._told_of_doubt or not self._found.has_doubt_for_worker:
            return ""
        self._told_of_doubt = True
        return doubt(self._found)

    def findings(self) -> str:
        """What to send the worker back with; nothing when another attempt would not help."""
        report, verification = parse_report(self._reply.text), self._found
        if verification.status.is_shortfall:
            return feedback(verification)
        lacks = lacks_checkpoints(self._task.contract, report, verification)
        needs = self._task.level.needs_checkpoints or self._task.contract.high_stakes
        if lacks and needs and not self._asked_for_checkpoints:
            self._asked_for_checkpoints = True
            return CHECKPOINTS_MISSING
        return ""

    def described(self, outcome: Outcome) -> Outcome:
        done = self._reply.process
        code = done.exit_code if done else None
        return replace(outcome, reply=self._reply.text, engine_exit_code=code)
