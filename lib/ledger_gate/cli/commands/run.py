import sys
from pathlib import Path
from typing import Annotated

import typer

from ledger_gate.cli.output import JsonFlag, print_json, printable

app = typer.Typer()


@app.command(
    epilog="Example: ledger-gate run config.yaml\n\n"
    "Exit codes: 0 passed, 1 failed, 4 incomplete, 5 blocked."
)
def run(
    config: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A config.yaml.")],
    runs_dir: Annotated[
        Path | None, typer.Option(file_okay=False, help="Default: runs/ beside the config.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run an agent in a sandboxed folder, and check what it delivers."""
    from governed_agents.results import CheckResult, Status
    from ledger_gate.verify.runs import run_from_file

    def announce(folder: Path) -> None:
        print(f"Running in {folder}", file=sys.stderr, flush=True)

    state = run_from_file(config, runs_dir, announce)
    if as_json:
        print_json(state)
    else:
        for result in (*state["refusals"], *state["results"]):
            print(printable(CheckResult.from_dict(result).details))
        print(f"Result: {state['status']}. The records are in {state['path']}")
    raise typer.Exit(Status(state["status"]).exit_code)
