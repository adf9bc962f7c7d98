import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ledger_gate.cli.output import JsonFlag, print_json, printable

if TYPE_CHECKING:
    from governed_agents.contract import TaskContract

app = typer.Typer()


@app.command(
    epilog="Example: ledger-gate verify contract.yaml --base main\n\n"
    "Exit codes: 0 passed, 1 failed, 4 incomplete, 5 blocked."
)
def verify(
    contract: Annotated[
        Path | None,
        typer.Argument(
            help="A YAML or JSON file. Default: the project's default contract, or else its tests."
        ),
    ] = None,
    root: Annotated[
        Path, typer.Option(exists=True, file_okay=False, help="The folder that holds the work.")
    ] = Path(),
    base: Annotated[
        str | None,
        typer.Option(help="The commit at which work began. Default: HEAD, if there are changes."),
    ] = None,
    agent: Annotated[str | None, typer.Option(help="Score the result for this agent.")] = None,
    reviewer: Annotated[
        str, typer.Option(metavar="ENGINE[:MODEL]", help="Who sits on a council.")
    ] = "claude",
    keep: Annotated[
        bool, typer.Option("--keep", help="Keep the test command that is found as the default.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check finished work against its contract."""
    from governed_agents.engines import engine_named
    from governed_agents.open_ended import Reviewers
    from ledger_gate.clients.registry import started_by_agent
    from ledger_gate.verify import project_contract
    from ledger_gate.verify.file_verification import verify_file
    from ledger_gate.verify.terminal import treat_signals_as_interrupt

    engine, _, model = reviewer.partition(":")
    try:
        engine_named(engine)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--reviewer") from None
    treat_signals_as_interrupt()
    if keep and (contract or started_by_agent()):
        raise typer.BadParameter("takes no file, and is not for agents", param_hint="--keep")
    root = root.resolve()
    default = None if contract else project_contract.default_contract(root)
    source = contract or default or project_contract.discovered_contract(root)
    command = None if isinstance(source, Path) else source.run_tests
    if command and not as_json:
        print(f"Test command: {printable(command)}", flush=True)
    reviewers = Reviewers(engine, model)
    found = verify_file(source, root, base, agent, reviewers, is_the_users=default is not None)
    summary = found.to_dict() | ({"run_tests": command} if command else {})
    if as_json:
        print_json(summary)
    else:
        for check in found.checks:
            print(f"{check.status:<11}{check.check}")
            for line in (*check.findings, *check.output.splitlines()):
                print(f"{'':<13}{printable(line)}")
        if summary.get("score") is not None:
            print(f"Score {summary['score']:.1f}, reputation {summary['reputation']:.2f}.")
        print(f"Result: {found.status}")
    if not (isinstance(source, Path) or default or started_by_agent()):
        _offer(source, root, is_wanted=keep, may_ask=found.passed and not as_json)
    raise typer.Exit(found.status.exit_code)


def _offer(contract: "TaskContract", root: Path, *, is_wanted: bool, may_ask: bool) -> None:
    from ledger_gate.verify import project_contract

    if not is_wanted and may_ask and project_contract.is_first_offer(root):
        offer = "Run this command whenever an agent stops after changing code here?"
        if sys.stdin.isatty():
            is_wanted = typer.confirm(offer, err=True)
        else:
            print(f"{offer} Then run: ledger-gate verify --keep", file=sys.stderr)
    if is_wanted:
        project_contract.keep(contract, root)
        print("It is now this project's default contract, in config.json.", file=sys.stderr)
