import typer

from ledger_gate.cli.switching import Names, switch

app = typer.Typer()


@app.command(epilog="Example: ledger-gate disable verify")
def disable(names: Names = None) -> None:
    """Turn off every switch, or those that you name. The consult gate stays as it is."""
    switch(names, False)
