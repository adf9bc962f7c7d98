"""The experiment's report: a pure function of the plan and one row for each session."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from ledger_gate.experiment.changes import Change
from ledger_gate.experiment.comparison import ArmResult, Finding, compare, edits_ratio, noise_floor
from ledger_gate.experiment.plan import WEEK_DAYS, Arm, Outcome, Phase, Plan
from ledger_gate.experiment.records import SessionRow, Tally


class State(StrEnum):
    SHAM = "A/A"
    LIVE = "A/B/C"
    FINISHED = "finished"
    ABORTED = "aborted"
    STOPPED = "stopped"


class Conclusion(StrEnum):
    ADOPT_B = "adopt B"
    ADOPT_C = "adopt C"
    KEEP_A = "keep A"
    INCONCLUSIVE = "inconclusive"


class Abort(Struct):
    arm: Arm
    day: int  # the day after the seven
    edits_ratio: float


class ReadOut(Struct):
    """When the result comes: at the first week's end at which each arm has enough sessions."""

    earliest: float  # from now on
    latest: float


class Report(Struct):
    id: str
    plan: Plan
    state: State
    day: int  # whole days that count, the A/A week included
    conclusion: Conclusion
    reason: str
    confidence: float  # of the intervals
    arms: dict[Arm, ArmResult]
    sham_arms: dict[Arm, ArmResult]
    noise_floor: dict[Outcome, float | None]  # the widest ratio between two sham arms
    left_out: dict[str, int]
    abort: Abort | None
    changes: list[Change]
    read_out: ReadOut | None = None  # while it runs

    @property
    def is_over(self) -> bool:
        return self.state not in (State.SHAM, State.LIVE)


ByArm = dict[Arm, list[dict[int, Tally]]]


def build_report(
    plan: Plan,
    sessions: Sequence[SessionRow],
    now: float,
    ended_at: float | None = None,
    changes: Sequence[Change] = (),
) -> Report:
    today = max(plan.day_at(min(now, ended_at or now)), 0)
    live = _by_arm(sessions, Phase.LIVE)
    last_day = _planned_end(plan, live, today)
    abort = _first_abort(plan, live, last_day or today)
    state, confidence = State.SHAM if today < WEEK_DAYS else State.LIVE, plan.confidence
    if abort:
        state, last_day = State.ABORTED, abort.day
    elif last_day:
        state = State.FINISHED
    elif ended_at:
        state, whole_weeks = State.STOPPED, today - today % WEEK_DAYS
        if whole_weeks >= WEEK_DAYS + plan.min_days:
            # Whoever stopped it may have waited for a week that looks good, so this read-out must
            # be as sure as the abort, which also looks again and again.
            last_day, confidence = whole_weeks, plan.abort_confidence
    arms = compare(plan, live, range(WEEK_DAYS, last_day or today + 1), confidence)
    sham_arms = compare(plan, _by_arm(sessions, Phase.SHAM), range(WEEK_DAYS), confidence)
    conclusion, reason = _adoption(arms) if last_day else _too_early(plan, state)
    if abort:
        conclusion = Conclusion.KEEP_A
        reason = f"over seven days, {abort.arm} made {abort.edits_ratio:.0%} of A's edits an hour"
    left_out = Counter(row.left_out for row in sessions if row.left_out)
    return Report(
        id=plan.id,
        plan=plan,
        state=state,
        day=last_day or today,
        conclusion=conclusion,
        reason=reason,
        confidence=confidence,
        arms=arms,
        sham_arms=sham_arms,
        noise_floor=noise_floor(sham_arms),
        left_out={"mode": 0, "bypass": 0} | left_out,
        abort=abort,
        changes=[each for each in changes if not last_day or each.at < plan.start_of(last_day)],
        read_out=_read_out(plan, today) if state in (State.SHAM, State.LIVE) else None,
    )


def _read_out(plan: Plan, today: int) -> ReadOut:
    next_week = today - today % WEEK_DAYS + WEEK_DAYS
    earliest = max(next_week, WEEK_DAYS + plan.min_days)
    return ReadOut(plan.start_of(earliest), plan.start_of(WEEK_DAYS + plan.max_days))


def _by_arm(sessions: Sequence[SessionRow], phase: Phase) -> ByArm:
    counted = [row for row in sessions if row.phase == phase and not row.left_out and row.days]
    return {arm: [row.days for row in counted if row.arm == arm] for arm in Arm}


def _planned_end(plan: Plan, live: ByArm, today: int) -> int | None:
    """The day of the read-out, once it has come.

    Only the number of sessions extends the window. A look at the outcomes each week would be
    one more chance for a worse arm to pass by luck.
    """
    first_days = [[min(days) for days in sessions] for sessions in live.values()]
    latest = WEEK_DAYS + plan.max_days
    for end in range(WEEK_DAYS + plan.min_days, min(today, latest) + 1, WEEK_DAYS):
        fewest = min(sum(day < end for day in firsts) for firsts in first_days)
        if end == latest or fewest >= plan.sessions_per_arm:
            return end
    return None


def _first_abort(plan: Plan, live: ByArm, last_day: int) -> Abort | None:
    edits: Counter[tuple[Arm, int]] = Counter()
    seconds: defaultdict[tuple[Arm, int], float] = defaultdict(float)
    for arm, sessions in live.items():
        for days in sessions:
            for day, tally in days.items():
                edits[arm, day] += tally.edits
                seconds[arm, day] += tally.active_seconds

    def edit_rate(arm: Arm, span: range) -> float | None:
        active = sum(seconds[arm, day] for day in span)
        return sum(edits[arm, day] for day in span) / active if active else None

    for end in range(2 * WEEK_DAYS, last_day + 1):
        span = range(end - WEEK_DAYS, end)
        usual = edit_rate(Arm.A, span)
        for arm in (Arm.B, Arm.C):
            own = edit_rate(arm, span)
            if not usual or own is None or own >= plan.abort_below * usual:
                continue
            if _edits_truly_fell(plan, live, arm, span):
                return Abort(arm, end, own / usual)
    return None


def _edits_truly_fell(plan: Plan, live: ByArm, arm: Arm, span: range) -> bool:
    """With few sessions, some week falls under any line by chance."""
    for days in (span, range(WEEK_DAYS, span.stop)):
        high = edits_ratio(live[arm], live[Arm.A], days, plan.abort_confidence).high
        if high is not None and high < 1:
            return True
    return False


def _adoption(arms: dict[Arm, ArmResult]) -> tuple[Conclusion, str]:
    for arm, conclusion in ((Arm.C, Conclusion.ADOPT_C), (Arm.B, Conclusion.ADOPT_B)):
        if arms[arm].finding is Finding.MET:
            return conclusion, (
                f"{arm} is no worse than A on searches, denials and edits, "
                "and the ledger's share of tool results fell"
            )
    if all(arms[arm].finding is Finding.FAILED for arm in (Arm.B, Arm.C)):
        return Conclusion.KEEP_A, "B and C each fail a condition of the adoption rule"
    return Conclusion.INCONCLUSIVE, "the intervals are too wide to adopt an arm or rule both out"


def _too_early(plan: Plan, state: State) -> tuple[Conclusion, str]:
    if state is State.STOPPED:
        return Conclusion.INCONCLUSIVE, f"it was stopped before {plan.min_days} days of A/B/C"
    return Conclusion.INCONCLUSIVE, (
        f"the read-out comes after {WEEK_DAYS + plan.min_days} to {WEEK_DAYS + plan.max_days} "
        f"days, the A/A week included, once each arm has {plan.sessions_per_arm} sessions"
    )
