"""What a run would do, and what that would cost."""

import math
import os
from pathlib import Path
from statistics import fmean

from msgspec import Struct

from ledger_gate.advice.prices import price_list
from ledger_gate.advice.replay import tasks
from ledger_gate.advice.replay.attempts import saved_attempts, unjudged
from ledger_gate.advice.replay.tasks import Task
from ledger_gate.base.errors import UserError
from ledger_gate.config.settings import config

DEFAULT_COUNT = 25
DEFAULT_MODELS = ("haiku", "sonnet", "opus")
_EXAMPLES = 3
# Input and output tokens to assume until some have been measured.
_ANSWER_TOKENS, _JUDGE_TOKENS = (9000, 900), (3500, 300)


class Plan(Struct, frozen=True):
    tasks: list[Task]
    models: list[str]  # full ids
    judge: str
    budget_usd: float


class Estimate(Struct, frozen=True, rename="camel"):
    tasks: int
    examples: list[str]
    models: list[str]
    judge: str
    already_judged: int
    model_runs: int
    judge_calls: int
    estimated_usd: float
    budget_usd: float
    prices_as_of: str


def candidates(task_file: Path | None = None, root: str | None = None) -> list[Task]:
    if task_file:
        from ledger_gate.advice.replay.task_file import read_task_file
        from ledger_gate.base.projects import project_or_folder

        if root and not os.path.isdir(root):
            raise UserError(f"The root {root} is no folder.")
        return read_task_file(task_file, project_or_folder(os.path.abspath(root or os.curdir)))
    if root:
        raise UserError("--root goes with --tasks: a recorded query has its own project.")
    if found := tasks.replayable(tasks.recorded_tasks()):
        return found
    raise UserError(
        "No ledger queries are recorded for a project that still exists. "
        "Let agents work for a while, or give a task file to `ledger-gate replay sample --tasks`."
    )


def draw(among: list[Task], count: int | None) -> list[Task]:
    if count is not None and count < 1:
        raise UserError(f"The number of tasks must be at least 1, not {count}.")
    return tasks.choose(among, count or DEFAULT_COUNT)


def make_plan(
    count: int | None = None,
    models: list[str] | None = None,
    budget_usd: float | None = None,
    task_file: Path | None = None,
    root: str | None = None,
    *,
    recorded: bool = False,
) -> Plan:
    """Plan a run over the kept sample, unless a file or `recorded` queries are asked for."""
    prices, settings = price_list(), config().advice.replay
    ids = list(dict.fromkeys(map(prices.id_of, models or DEFAULT_MODELS)))
    for model in (*ids, settings.judge):
        prices.price_of(model)
    if budget_usd is not None and not 0 < budget_usd < math.inf:
        raise UserError(f"The budget must be a number of dollars above 0, not {budget_usd}.")
    chosen = [] if task_file or root or recorded else tasks.replayable(tasks.kept_sample())
    if not chosen:
        chosen = draw(candidates(task_file, root), count)
    elif count is not None:
        chosen = draw(_source_of(chosen) if count > len(chosen) else chosen, count)
    return Plan(chosen, ids, prices.id_of(settings.judge), budget_usd or settings.budget_usd)


def _source_of(sample: list[Task]) -> list[Task]:
    """A sample of recorded queries can grow. One from a file never turns into other tasks."""
    recorded = tasks.replayable(tasks.recorded_tasks())
    return sample if set(sample).isdisjoint(recorded) else tasks.distinct([*sample, *recorded])


def estimate(plan: Plan) -> Estimate:
    prices = price_list()
    judged = [attempt for attempt in saved_attempts() if attempt.passed is not None]
    answer_usd = {
        model: fmean(
            [attempt.cost_usd for attempt in judged if attempt.model == model]
            or [prices.cost(model, *_ANSWER_TOKENS)]
        )
        for model in plan.models
    }
    judge_usd = fmean(
        [attempt.judge_cost_usd for attempt in judged if attempt.judge_cost_usd]
        or [prices.cost(plan.judge, *_JUDGE_TOKENS)]
    )
    left = unjudged(plan.tasks, plan.models)
    return Estimate(
        tasks=len(plan.tasks),
        examples=[task.task for task in plan.tasks[:_EXAMPLES]],
        models=plan.models,
        judge=plan.judge,
        already_judged=len(plan.tasks) * len(plan.models) - len(left),
        model_runs=len(left),
        judge_calls=len(left),
        estimated_usd=round(sum(answer_usd[attempt.model] + judge_usd for _, attempt in left), 4),
        budget_usd=plan.budget_usd,
        prices_as_of=prices.prices_as_of,
    )


def api_key() -> str:
    """Only this variable pays: the SDK would also fall back on profiles stored on disk."""
    key = os.environ.get("ANTHROPIC_API_KEY", "").strip()
    if not key:
        raise UserError("A replay calls the Anthropic API, and ANTHROPIC_API_KEY is not set.")
    if not (key.isascii() and key.isprintable()):
        raise UserError("ANTHROPIC_API_KEY holds characters that no key has.")
    return key
