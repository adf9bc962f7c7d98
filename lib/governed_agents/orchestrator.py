"""Governing one task whose worker you start yourself."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from governed_agents.contract import TaskContract
from governed_agents.gates.history import History
from governed_agents.gates.suite.scope import Scope
from governed_agents.open_ended import Reviewers
from governed_agents.open_ended.council import read_vote, review_prompts, tally
from governed_agents.outcome import Outcome, judge, settle, with_attempt
from governed_agents.prompts import worker_prompt
from governed_agents.report import Claim, Report, parse_report, without_report
from governed_agents.reputation import ReputationStore
from governed_agents.results import CheckResult, Status, Verification, blocked
from governed_agents.scoring import Attempt, Level
from governed_agents.seen_runs import FILE_NAME, SeenRuns
from governed_agents.verification import capture_start, verify, work_text

DEFAULT_MODEL = "openai/gpt-5.2-codex"
_CRITERIA_PER_PART = 2


class AgentSuspendedException(Exception):
    """The agent's reputation is too low for it to be given work."""


class GovernedOrchestrator:
    """Create it before the work starts: that freezes the contract and records the folder."""

    def __init__(
        self,
        contract: TaskContract,
        model: str = DEFAULT_MODEL,
        work_dir: str | Path = ".",
        *,
        db_path: str | Path | None = None,
    ) -> None:
        self.work_dir = Path(work_dir).expanduser().resolve()
        if not self.work_dir.is_dir():
            raise NotADirectoryError(f"work_dir {self.work_dir} is not a folder")
        self.agent = model  # whose reputation is at stake
        self.model = model  # which model does the work; supervision may change it
        self.notices: list[str] = []
        self.store = ReputationStore(db_path)
        self._contract = contract.frozen()
        seen = SeenRuns(self.store.path.with_name(FILE_NAME) if db_path else None)
        self._history = History(seen, began_at=time.time())
        self._start = capture_start(self.work_dir)
        self._attempts: list[Attempt] = []
        self._latest = Verification(())
        self._layers = Verification((blocked("council", "call generate_council_tasks first"),))

    @classmethod
    def for_task(
        cls,
        objective: str,
        model: str = DEFAULT_MODEL,
        criteria: Sequence[str] = (),
        files: Sequence[str] = (),
        *,
        work_dir: str | Path = ".",
        **fields: Any,
    ) -> "GovernedOrchestrator":
        given = {"acceptance_criteria": criteria or [], "required_files": files or [], **fields}
        return cls(TaskContract.from_dict(given, objective), model, work_dir)

    @property
    def contract(self) -> TaskContract:
        return self._contract.frozen()

    @property
    def level(self) -> Level:
        return self.store.level(self.agent)

    def instructions(self) -> str:
        return worker_prompt(self._contract, checkpoints=self.level.needs_checkpoints)

    def decompose_task(self) -> list[TaskContract]:
        """Parts to be done in order. Each is held to the gates of the whole."""
        whole, size = self.contract, _CRITERIA_PER_PART
        criteria = whole.acceptance_criteria
        parts = [criteria[start : start + size] for start in range(0, len(criteria), size)]
        if len(parts) < 2:
            return [whole]
        return [
            replace(whole, acceptance_criteria=part, task_id=f"{whole.task_id}-{number}")
            for number, part in enumerate(parts, 1)
        ]

    def spawn_task(self, *, allow_suspended: bool = False) -> str:
        """Apply supervision and return the worker's prompt. Run it on `self.model`."""
        reputation = self.store.reputation(self.agent)
        level = Level.of(reputation)
        if level is Level.SUSPENDED and not allow_suspended:
            raise AgentSuspendedException(
                f"{self.agent} is suspended (reputation {reputation:.2f}). Let it earn its way "
                "back with allow_suspended=True, or run `ledger-gate agents --reset AGENT`."
            )
        if stronger := level.model_override(self.model):
            self.notices.append(f"{self.agent} is {level}, so {stronger} does this task")
            self.model = stronger
        return self.instructions()

    def check(self, output: str = "", reviewers: Reviewers | None = None) -> Verification:
        """Judge one attempt without scoring it, so that the worker can be sent back."""
        return self._judge(parse_report(output), without_report(output), reviewers)

    def finish(self) -> Outcome:
        """Score the attempts so far."""
        if not self._attempts:
            raise ValueError("there is no attempt to score; call check first")
        task = (self._contract, self._attempts, self._latest, self.notices)
        return settle(self.store, self.agent, self.model, *task)

    def record_success(self, details: str = "") -> Outcome:
        """The worker says that it is done: run the gates and score what they find."""
        self._judge(replace(parse_report(details), claim=Claim.SUCCESS), without_report(details))
        return self.finish()

    def record_blocked(self, details: str = "") -> Outcome:
        self._judge(Report(Claim.BLOCKED, details.strip()))
        return self.finish()

    def record_failure(self, details: str = "", honest: bool | None = None) -> Outcome:
        """`honest=True` is a blocker; `honest=False` is a false claim that you found yourself."""
        if honest:
            return self.record_blocked(details)
        if honest is None:
            self._judge(Report(Claim.FAILED, details))
        else:
            found = CheckResult("report", Status.FAILED, (details or "its claim was false",))
            self._add(Attempt(Claim.SUCCESS, Status.FAILED), Verification((found,)))
        return self.finish()

    def record_fault(self, cause: str) -> Outcome:
        """The engine failed, not the worker: nothing is scored."""
        self._add(Attempt(Claim.NONE, Status.BLOCKED), Verification((blocked("engine", cause),)))
        return self.finish()

    def generate_council_tasks(self, worker_output: str) -> list[str]:
        """One prompt a seat, or none if the work stops at an earlier layer."""
        self._layers = self._verify((), without_report(worker_output), None, open_ended=True)
        if not self._layers.passed:
            return []
        work = work_text(self._contract, self.work_dir, without_report(worker_output))
        return review_prompts(self._contract, work)

    def record_council_verdict(self, raw_reviewer_outputs: Sequence[str]) -> Outcome:
        checks = self._layers.checks
        if self._layers.passed:
            votes = [read_vote(reply) for reply in raw_reviewer_outputs]
            checks += (tally(votes, self._contract.council_size),)
        self._add(*judge(Report(Claim.NONE), lambda: Verification(checks)))
        return self.finish()

    def run_council(self, worker_output: str, engine: str = "claude", model: str = "") -> Outcome:
        """All three layers, with the reviewers run in parallel through an engine."""
        found = self._verify((), without_report(worker_output), Reviewers(engine, model), True)
        self._add(*judge(Report(Claim.NONE), lambda: found))
        return self.finish()

    def hand_over(self, model: str) -> None:
        """Give the task, with the same starting state, to another agent."""
        self.agent = self.model = model
        self._attempts.clear()

    def _judge(
        self, report: Report, text: str = "", reviewers: Reviewers | None = None
    ) -> Verification:
        def run() -> Verification:
            found = self._verify(report.files, text, reviewers, self._contract.is_open_ended)
            if self._contract.is_open_ended and found.passed and reviewers is None:
                return Verification((*found.checks, blocked("council", "nobody has voted")))
            return found

        return self._add(*judge(report, run, self._attempts))

    def _verify(
        self, files: Sequence[str], text: str, reviewers: Reviewers | None, open_ended: bool
    ) -> Verification:
        mode = "council" if open_ended else "deterministic"
        contract = replace(self._contract, verification_mode=mode)
        return verify(
            contract,
            self.work_dir,
            self._start,
            claimed_files=files,
            text=text,
            reviewers=reviewers,
            history=self._history,
            needs_change=Scope(contract).is_repair,
        )

    def _add(self, attempt: Attempt, verification: Verification) -> Verification:
        self._attempts = with_attempt(self._attempts, attempt)
        self._latest = verification
        return verification
