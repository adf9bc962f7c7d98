import typer

app = typer.Typer()


@app.command()
def disable() -> None:
    """Turn governance off. The consult gate stays as it is."""
    from ledger_gate.policy.config import set_governance

    set_governance(False)
    print("Governance is off, also in sessions that are open. `ledger-gate enable` turns it on.")
