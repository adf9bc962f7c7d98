from pathlib import Path
from typing import Annotated

import typer

from ledger_gate.cli.output import JsonFlag, print_json, printable

app = typer.Typer()


@app.command(
    epilog="Example: ledger-gate verify contract.yaml --base main\n\n"
    "Exit codes: 0 passed, 1 failed, 4 incomplete, 5 blocked."
)
def verify(
    contract: Annotated[Path, typer.Argument(help="A YAML or JSON file.")],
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
    as_json: JsonFlag = False,
) -> None:
    """Check finished work against its contract."""
    from governed_agents.engines import engine_named
    from governed_agents.open_ended import Reviewers
    from ledger_gate.verify.file_verification import verify_file
    from ledger_gate.verify.terminal import treat_signals_as_interrupt

    engine, _, model = reviewer.partition(":")
    try:
        engine_named(engine)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--reviewer") from None
    treat_signals_as_interrupt()
    found = verify_file(contract, root.resolve(), base, agent, Reviewers(engine, model))
    summary = found.to_dict()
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
    raise typer.Exit(found.status.exit_code)
