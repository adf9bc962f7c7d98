import typer

from ledger_gate.cli.switching import Names, switch

app = typer.Typer()


@app.command(epilog="Example: ledger-gate enable governance")
def enable(names: Names = None) -> None:
    """Turn on every switch, or those that you name."""
    switch(names, True)
