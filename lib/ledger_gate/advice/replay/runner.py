"""Carrying out a plan. As a module, it runs the kept sample for `background.start`."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import NoReturn

from filelock import Timeout

from ledger_gate.advice.prices import price_list
from ledger_gate.advice.replay.answering import answer, tool_results
from ledger_gate.advice.replay.attempts import Attempt, unjudged
from ledger_gate.advice.replay.budget import Budget, Stopped
from ledger_gate.advice.replay.calls import Caller, Unfinished
from ledger_gate.advice.replay.judge import judge
from ledger_gate.advice.replay.plan import Plan, api_key, make_plan
from ledger_gate.advice.replay.status import (
    AlreadyRunning,
    Status,
    abandon_request,
    run_lock,
    stop_request,
)
from ledger_gate.advice.replay.tasks import Task, keep_sample
from ledger_gate.base.errors import UserError
from ledger_gate.base.faults import log_bug
from ledger_gate.config.settings import config
from ledger_gate.ledger import api as ledger
from ledger_gate.store.journal import new_call_id

_POLL_SECONDS = 0.25
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run(plan: Plan, show: Callable[[Status], object], run_id: str = "") -> Status:
    """Spend money. Call it from the main thread, once the user has confirmed the plan."""
    budget = Budget(plan.budget_usd)
    caller = Caller(api_key(), price_list(), budget)
    try:
        held = run_lock().acquire()
    except Timeout:
        raise AlreadyRunning from None
    with held, _stopping_on_signals(budget):
        keep_sample(plan.tasks)
        left = unjudged(plan.tasks, plan.models)
        total = len(plan.tasks) * len(plan.models)
        status = Status(
            state="running",
            run_id=run_id or new_call_id(),
            started_at=time.time(),
            models=plan.models,
            total=total,
            done=total - len(left),
            budget_usd=plan.budget_usd,
        )
        status.save()
        with ThreadPoolExecutor(config().advice.replay.parallel) as pool:
            try:
                work = {pool.submit(_complete, *pair, plan, caller, budget) for pair in left}
                _follow(work, status, budget, show)
            except BaseException:
                budget.stop("it failed")  # or the pool would go on spending with nobody watching
                raise
        _conclude(status, budget)
    return status


def _conclude(status: Status, budget: Budget) -> None:
    is_done = status.done == status.total
    status.state = "done" if is_done else "stopped"
    status.message = "" if is_done else budget.stop_cause or status.message
    status.spent_usd = round(budget.spent_usd, 6)
    status.save()
    for request in (stop_request, abandon_request):
        request(status.run_id).unlink(missing_ok=True)


def _abandon(status: Status, budget: Budget) -> NoReturn:
    """A thread that waits for the API cannot be interrupted, so the process ends."""
    _conclude(status, budget)
    os._exit(1)


@contextmanager
def _stopping_on_signals(budget: Budget) -> Iterator[None]:
    """Let the calls under way finish, as they are paid for. A second signal ends the process."""

    def stop(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        budget.stop("it was asked to stop")

    before = [signal.signal(number, stop) for number in _STOP_SIGNALS]
    try:
        yield
    finally:
        for number, handler in zip(_STOP_SIGNALS, before, strict=True):
            signal.signal(number, handler)


def _follow(
    work: set[Future[None]], status: Status, budget: Budget, show: Callable[[Status], object]
) -> None:
    while work:
        ended, work = wait(work, _POLL_SECONDS, FIRST_COMPLETED)
        if stop_request(status.run_id).exists():
            budget.stop("it was asked to stop")
        for error in (future.exception() for future in ended):
            if error is None:
                status.done += 1
            elif isinstance(error, Unfinished):
                status.errors += 1
                status.message = str(error)
            elif not isinstance(error, Stopped):
                budget.stop(log_bug("the replay", error))
        if ended:
            status.spent_usd = round(budget.spent_usd, 6)
            status.save()
            show(status)
        if work and abandon_request(status.run_id).exists():
            _abandon(status, budget)


def _complete(task: Task, attempt: Attempt, plan: Plan, caller: Caller, budget: Budget) -> None:
    reference = _search(task, budget)
    if text := answer(task, attempt, caller):
        judge(task, attempt, text, [reference, *tool_results(attempt)], plan.judge, caller)
    else:
        attempt.conclude(passed=False, score=0)


def _search(task: Task, budget: Budget) -> str:
    """The ledger's own answer. Until it has one, no model could be tried fairly."""
    while not budget.stop_cause:
        try:
            found = ledger.query(task.task, session=task.root)
        except (UserError, OSError) as error:
            raise Unfinished(f"the ledger of {task.root} cannot answer: {error}") from None
        if not found.pending:
            return found.text
        time.sleep(_POLL_SECONDS)
    raise Stopped


if __name__ == "__main__":
    started_as, cap, *named = sys.argv[1:]
    try:
        run(make_plan(models=named, budget_usd=float(cap)), lambda _: None, started_as)
    except Exception as failure:
        log_bug("the replay", failure)
