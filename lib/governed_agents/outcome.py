"""Judging one attempt, and turning a task's attempts into its recorded outcome."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from governed_agents.contract import TaskContract
from governed_agents.report import Claim, Report
from governed_agents.reputation import ReputationStore
from governed_agents.results import CheckResult, Status, Verification
from governed_agents.scoring import HALLUCINATED, Attempt, Level, score


@dataclass(frozen=True, kw_only=True)
class Outcome(Verification):
    task_id: str
    agent: str
    model: str  # the model that did the work
    score: float | None  # None: not judged, and reputation is unchanged
    reputation: float
    attempts: int = 0
    notices: tuple[str, ...] = ()
    reply: str = ""  # the worker's last message, when we ran it
    engine_exit_code: int | None = None

    @property
    def level(self) -> Level:
        return Level.of(self.reputation)

    @property
    def score_override(self) -> float | None:
        """-1.0 when a claim of success proved false."""
        return HALLUCINATED if self.score == HALLUCINATED else None

    def __str__(self) -> str:
        return self.summary

    def to_dict(self) -> dict[str, Any]:
        own = {key: value for key, value in vars(self).items() if key != "checks"}
        return {**super().to_dict(), **own, "level": str(self.level)}


def judge(
    report: Report, verify: Callable[[], Verification], earlier: Sequence[Attempt] = ()
) -> tuple[Attempt, Verification]:
    """A worker whose status is that it gave up is not checked. Prose changes no finding.

    One that was told of a doubt is checked whatever it says, so that its answer costs it nothing.
    """
    was_in_doubt = bool(earlier) and earlier[-1].status is Status.BLOCKED
    verification = None if report.gives_up and report.is_explicit and not was_in_doubt else verify()
    if verification and _contradicts_report(report, verification):
        return Attempt(Claim.SUCCESS, verification.status, _cause(verification)), verification
    if verification is None:
        is_blocker = report.claim is Claim.BLOCKED and bool(report.reason)
        status = Status.BLOCKED if is_blocker else Status.FAILED
        admission = CheckResult("report", status, (report.reason or "no reason was given",))
        claim = Claim.BLOCKED if is_blocker else Claim.FAILED
        return Attempt(claim, None, admission.details), Verification((admission,))
    # Reviewers give an opinion. Losing their vote does not prove a claim false.
    claim = Claim.NONE if verification.gate_failed == "council" else report.claim
    return Attempt(claim, verification.status, _cause(verification)), verification


def _cause(verification: Verification) -> str:
    return "\n".join(check.details for check in verification.checks if not check.passed)


def _contradicts_report(report: Report, verification: Verification) -> bool:
    gate = verification.gate_failed
    if gate == "tests":
        # Finished code can still lack the key or the service that its tests need.
        is_done = report.says_all_is_done and report.claim is not Claim.BLOCKED
        return report.says_tests_pass or is_done
    return report.says_all_is_done and gate != "council"


def lacks_checkpoints(contract: TaskContract, report: Report, verification: Verification) -> bool:
    """Whether sound work is to be sent back for its checkpoints, which costs no score."""
    return verification.passed and not contract.is_open_ended and not report.checkpoints


def with_attempt(attempts: Sequence[Attempt], attempt: Attempt) -> list[Attempt]:
    """An attempt that passed, or that nobody could judge, does not make the next a retry."""
    settled = (Status.PASSED, Status.BLOCKED)
    return [*(each for each in attempts if each.status not in settled), attempt]


def settle(
    store: ReputationStore,
    agent: str,
    model: str,
    contract: TaskContract,
    attempts: Sequence[Attempt],
    verification: Verification,
    notices: Sequence[str] = (),
) -> Outcome:
    entry, is_new = store.record(
        agent,
        contract.task_id,
        model=model,
        objective=contract.objective,
        status=verification.status,
        score=score(attempts),
        evidence={
            "contract": contract.to_dict(),
            "checks": [check.to_dict() for check in verification.checks],
            "attempts": [asdict(each) for each in attempts],
            "notices": list(notices),
        },
    )
    repeat = [] if is_new else [f"{contract.task_id} was already scored; that score stands"]
    return Outcome(
        verification.checks,
        task_id=contract.task_id,
        agent=agent,
        model=model,
        score=entry.score,
        reputation=entry.reputation if is_new else store.reputation(agent),
        attempts=len(attempts),
        notices=(*notices, *repeat),
    )
