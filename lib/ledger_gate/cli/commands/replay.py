import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.base.wording import counted
from ledger_gate.cli.output import JsonFlag, print_json, print_table, printable

if TYPE_CHECKING:
    from ledger_gate.advice.replay.plan import Estimate
    from ledger_gate.advice.replay.status import Status

app = typer.Typer(
    name="replay",
    help="Measure which model is good enough for each category.",
    epilog="Example: ledger-gate replay estimate --models haiku,sonnet",
    no_args_is_help=True,
)

Count = Annotated[int | None, typer.Option("--n", "-n", help="How many tasks. Default: 25.")]
TaskFile = Annotated[
    Path | None,
    typer.Option("--tasks", metavar="FILE", help="Take tasks from a file, not recorded queries."),
]
Root = Annotated[
    str | None, typer.Option(metavar="DIR", help="The project of those tasks. Default: this one.")
]
Models = Annotated[
    list[str] | None,
    typer.Option(metavar="A,B", help="Aliases or ids. Default: haiku,sonnet,opus."),
]
Budget = Annotated[
    float | None, typer.Option(metavar="USD", help="The most that this run may spend.")
]


@app.command(epilog="Example: ledger-gate replay sample --n 40")
def sample(
    count: Count = None, task_file: TaskFile = None, root: Root = None, as_json: JsonFlag = False
) -> None:
    """Choose the tasks for the next run, and show the task clusters. Free."""
    from ledger_gate.advice.replay import plan, tasks
    from ledger_gate.advice.routing import ROUTING

    among = plan.candidates(task_file, root)
    chosen, clusters = plan.draw(among, count), tasks.clusters_of(among)
    tasks.keep_sample(chosen)
    cost = plan.estimate(plan.make_plan())
    if as_json:
        print_json({"tasks": chosen, "clusters": clusters, "estimate": cost})
        return
    taken = [task.category for task in chosen]
    rows = [
        (one.category, one.count, taken.count(one.category), printable(one.examples[0], 70))
        for one in clusters
    ]
    print_table([("CATEGORY", "TASKS", "SAMPLED", "EXAMPLE"), *rows])
    needed = ROUTING.current().value.min_samples
    if thin := [category for category, _, sampled, _ in rows if sampled < needed]:
        print(f"\nA route needs {needed} samples. These tasks are too few for: {', '.join(thin)}.")
    print(f"\n{_describe(cost)}\nStart it with `ledger-gate replay run`.")


@app.command(epilog="Example: ledger-gate replay estimate --models haiku,sonnet")
def estimate(
    count: Count = None,
    models: Models = None,
    task_file: TaskFile = None,
    root: Root = None,
    as_json: JsonFlag = False,
) -> None:
    """Show how many calls a run needs, and their likely cost. Free."""
    from ledger_gate.advice.replay import plan

    cost = plan.estimate(plan.make_plan(count, _split(models), None, task_file, root))
    if as_json:
        print_json(cost)
    else:
        print(_describe(cost))


@app.command(epilog="Example: ledger-gate replay run --models haiku,sonnet --budget 5")
def run(
    count: Count = None,
    models: Models = None,
    budget: Budget = None,
    task_file: TaskFile = None,
    root: Root = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Spend without asking.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run each task on each model and judge the answers. Spends money; resumes a run cut short."""
    from ledger_gate.advice.replay import plan
    from ledger_gate.advice.replay.status import AlreadyRunning, current_status

    if current_status().state == "running":
        raise AlreadyRunning
    planned = plan.make_plan(count, _split(models), budget, task_file, root)
    cost = plan.estimate(planned)
    print(_describe(cost), file=sys.stderr)
    plan.api_key()
    if cost.model_runs and not yes:
        _confirm(cost)
    from ledger_gate.advice.replay import runner

    ended = runner.run(planned, _show_progress)
    if sys.stderr.isatty():
        print(file=sys.stderr)
    _report(ended, as_json)
    if ended.state != "done":
        raise typer.Exit(1)


@app.command()
def status(as_json: JsonFlag = False) -> None:
    """Show how the latest run stands."""
    from ledger_gate.advice.replay.status import current_status

    _report(current_status(), as_json)


@app.command()
def stop(
    now: Annotated[bool, typer.Option("--now", help="Give up the calls under way.")] = False,
) -> None:
    """End the run once the calls under way are answered."""
    from ledger_gate.advice.replay import background
    from ledger_gate.advice.replay.status import current_status

    is_running = current_status().state == "running"
    background.stop(now=now)
    print("Asked the run to stop." if is_running else "No replay is running.")


@app.command(epilog="Example: ledger-gate replay boundaries --threshold 0.9 --min-samples 10")
def boundaries(
    threshold: Annotated[
        float | None, typer.Option(help="The pass rate needed, from 0 to 1. Default: the table's.")
    ] = None,
    min_samples: Annotated[
        int | None, typer.Option(help="The samples needed. Default: the table's.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Publish nothing.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Pick the cheapest good-enough model for each category, and publish the routing table."""
    from ledger_gate.advice.replay import boundaries as deriving
    from ledger_gate.advice.routing import ROUTING

    found = deriving.boundaries(threshold, min_samples, publish=not dry_run)
    if as_json:
        print_json(found)
        return
    if not found.evidence:
        print("There are no outcomes yet, so the table is unchanged. See `ledger-gate replay run`.")
        return
    chosen = {(category, bucket.model) for category, bucket in found.buckets.items()}
    rows = [
        (
            one.category,
            one.model,
            f"{one.passed}/{one.samples}",
            f"{one.pass_rate:.0%}",
            f"{one.interval[0]:.0%}-{one.interval[1]:.0%}",
            "-" if one.mean_cost_usd is None else _dollars(one.mean_cost_usd),
            f"{one.verified_passed}/{one.verified}" if one.verified else "-",
            "chosen"
            if (one.category, one.model) in chosen
            else "too few" * (one.samples < found.min_samples),
        )
        for one in found.evidence
    ]
    titles = (
        "CATEGORY",
        "MODEL",
        "PASSED",
        "RATE",
        "95% INTERVAL",
        "COST",
        "OF THEM CONTRACTS",
        "",
    )
    print_table([titles, *rows])
    print(f"\nA model needs {found.threshold:.0%} over {found.min_samples} samples or more.")
    for change in found.changes:
        old, new = (
            f"{one.model}, then {one.escalation_model}" if one.escalates else one.model
            for one in (change.before, change.after)
        )
        print(f"{change.after.category}: {old} -> {new} ({change.after.reason})")
    if found.pinned:
        print(f"Pinned, and left as they are: {', '.join(found.pinned)}.")
    print(f"Published to {ROUTING.path}." if found.published else "Nothing was published.")
    if ROUTING.of_team():
        print("Where your team's table names a model, that one stays in force.")


def _split(models: list[str] | None) -> list[str]:
    return " ".join(models or ()).replace(",", " ").split()


def _dollars(amount: float) -> str:
    """A small amount keeps two digits, so that it never reads as free."""
    places = 1 - math.floor(math.log10(amount)) if 0 < amount < 0.1 else 2
    return f"${amount:.{places}f}"


def _describe(cost: "Estimate") -> str:
    judged = f" ({cost.already_judged} are judged already)" if cost.already_judged else ""
    return (
        f"{counted(cost.tasks, 'task')} x {counted(len(cost.models), 'model')}: "
        f"{counted(cost.model_runs, 'model run')} + {counted(cost.judge_calls, 'judge call')}"
        f"{judged}.\nAbout {_dollars(cost.estimated_usd)} at the prices of {cost.prices_as_of}; "
        f"the budget is {_dollars(cost.budget_usd)}."
    )


def _confirm(cost: "Estimate") -> None:
    if not sys.stdin.isatty():
        raise UserError("Nothing was spent. Confirm with --yes.")
    question = f"Send these tasks and excerpts of your code, spending up to ${cost.budget_usd:.2f}?"
    if not typer.confirm(question, err=True):
        raise UserError("Nothing was spent.")


def _progress(now: "Status") -> str:
    errors = f", {now.errors} left unjudged by errors" if now.errors else ""
    spent = f"{_dollars(now.spent_usd)} of {_dollars(now.budget_usd)} spent"
    return f"{now.done}/{now.total} judged, {spent}{errors}"


def _show_progress(now: "Status") -> None:
    print(_progress(now), end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr, flush=True)


def _report(now: "Status", as_json: bool) -> None:
    if as_json:
        print_json(now)
    elif now.state == "idle":
        print("No replay has run.")
    elif now.state == "done":
        print(f"done: {_progress(now)}. Publish with `ledger-gate replay boundaries`.")
    elif now.state == "running":
        print(f"{'stopping' if now.stopping else 'running'}: {_progress(now)}")
    else:
        print(f"{now.state}: {_progress(now)}.\nCause: {printable(now.message)}")
        print("The same `ledger-gate replay run` resumes it.")
