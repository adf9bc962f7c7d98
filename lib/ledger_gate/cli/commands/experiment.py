from typing import TYPE_CHECKING, Annotated

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.cli.output import JsonFlag, local_time, print_json, print_table, printable

if TYPE_CHECKING:
    from ledger_gate.experiment.comparison import ArmResult
    from ledger_gate.experiment.plan import Arm, Plan
    from ledger_gate.experiment.rates import Estimate
    from ledger_gate.experiment.report import Report

app = typer.Typer(
    name="experiment",
    help="Learn from your own sessions whether a gentler gate serves as well.",
    epilog="Example: ledger-gate experiment start --days 35 --sessions 150",
    no_args_is_help=True,
)

_ARM_NAMES = {"A": "A hard", "B": "B first-touch", "C": "C advisory+brief"}
_SETTINGS = {
    "adopt B": '"mode": "first-touch"',
    "adopt C": '"mode": "advisory", "brief": true',
}


@app.callback()
def _take_in_edits() -> None:
    from ledger_gate.documents import reload_documents

    reload_documents()


@app.command(epilog="Example: ledger-gate experiment start --days 35 --sessions 150")
def start(
    days: Annotated[
        int | None, typer.Option(help="Fewest days of A/B/C: 28 (default), 35, 42, 49 or 56.")
    ] = None,
    sessions: Annotated[
        int | None,
        typer.Option(min=10, help="Weeks are added until each arm has this many. Default 600."),
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(help="The worst ratio to A that counts as no worse. Default 1.25."),
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**53, help="Default: random.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Freeze a plan: one A/A week, then hard against first-touch and advisory with a brief."""
    from ledger_gate.experiment import lifecycle

    if days not in (None, 28, 35, 42, 49, 56):
        raise UserError(f"--days must be 28 to 56 in whole weeks, not {days}.", "bad-plan")
    plan = lifecycle.make_plan(min_days=days, sessions_per_arm=sessions, margin=margin, seed=seed)
    lifecycle.begin(plan)
    if as_json:
        print_json({"id": plan.id, "plan": plan})
    else:
        print(f"Experiment {plan.id} has started, and its plan is frozen.")
        _print_plan(plan)
        print("After the first week it sets the gate's mode for each new session.")
        print("With far fewer sessions than planned, expect `inconclusive`.")
        print("`ledger-gate experiment report` shows how it stands, and `stop` ends it.")


@app.command()
def report(as_json: JsonFlag = False) -> None:
    """Show the rates, their intervals, the A/A noise floor and what the adoption rule says."""
    from ledger_gate.experiment import lifecycle

    found = lifecycle.current_report()
    if found is None:
        raise UserError(
            "there is no experiment. `ledger-gate experiment start` begins one.", "no-experiment"
        )
    _show(found, as_json)


@app.command()
def stop(as_json: JsonFlag = False) -> None:
    """End the experiment now. Every session returns to the configured mode."""
    from ledger_gate.experiment import lifecycle

    _show(lifecycle.stop(), as_json)


def _print_plan(plan: "Plan") -> None:
    earliest, latest = (local_time(plan.start_of(7 + n)) for n in (plan.min_days, plan.max_days))
    print_table(
        [
            ("A/A", f"until {local_time(plan.start_of(7))}; every session runs hard"),
            ("Arms", ", ".join(_ARM_NAMES.values())),
            ("Read-out", f"{earliest}, or whole weeks later until each arm has"),
            ("", f"{plan.sessions_per_arm} sessions; {latest} at the latest"),
            ("Outcomes", ", ".join(plan.outcomes)),
            ("Margin", f"{plan.margin:g}x searches or denials, {1 / plan.margin:.2f}x edits"),
            ("Abort", f"under {plan.abort_below:.0%} of A's edits an hour over seven days"),
            ("Seed", plan.seed),
        ]
    )


def _show(found: "Report", as_json: bool) -> None:
    if as_json:
        print_json(found)
        return
    print(f"Experiment {found.id}: {found.state}, after {found.day} whole days")
    print(f"Result: {found.conclusion}: {found.reason}.")
    if found.read_out:
        earliest, latest = map(local_time, (found.read_out.earliest, found.read_out.latest))
        print(f"Read-out: {earliest} at the earliest, {latest} at the latest.")
    if setting := _SETTINGS.get(found.conclusion):
        print(f'To adopt it, set "gate": {{{setting}}} in config.json.')
    for change in found.changes:
        print(printable(f"Flag: {change.name} changed inside the window, {local_time(change.at)}"))
    if any(arm.sessions for arm in (*found.arms.values(), *found.sham_arms.values())):
        _print_rates(found)
    else:
        print("No session has been counted.")
    left_out = found.left_out
    print(f"Sessions left out: {left_out['mode']} with a set mode, {left_out['bypass']} bypassed")


def _print_rates(found: "Report") -> None:
    print(f"\nRates per active session-hour, with {found.confidence * 100:g}% intervals.\n")
    if found.day >= 7:
        _print_arms("A/B/C", found.arms, list(_ARM_NAMES.values()))
    _print_arms("A/A week, all hard", found.sham_arms, [f"sham {arm}" for arm in found.sham_arms])
    floors = [f"{name} {floor:.2f}x" for name, floor in found.noise_floor.items() if floor]
    print(f"Noise floor: {', '.join(floors) or 'too few A/A sessions'}")


def _print_arms(title: str, arms: "dict[Arm, ArmResult]", names: list[str]) -> None:
    results = list(arms.values())
    rows = [
        [title, *names],
        ["sessions", *(f"{each.sessions} in {each.active_hours:.1f} h" for each in results)],
    ]
    for outcome in results[0].outcomes:
        measures = [each.outcomes[outcome] for each in results]
        style = ".1%" if outcome == "ledger_share" else ".2f"
        rows.append([outcome, *(_interval(measure.rate, style) for measure in measures)])
        if title == "A/B/C":
            ratios = (f"{_interval(m.ratio_to_a, '.2f')} {m.finding or ''}" for m in measures[1:])
            rows.append(["  ratio to A", "", *ratios])
    print_table(rows)
    print()


def _interval(estimate: "Estimate | None", style: str) -> str:
    if estimate is None or estimate.value is None:
        return "-"
    if estimate.high is None or estimate.high > 1e6:
        return f"{estimate.value:{style}} (no bound)"
    return f"{estimate.value:{style}} ({estimate.low:{style}} to {estimate.high:{style}})"
