import typer

app = typer.Typer()


@app.command()
def enable() -> None:
    """Turn governance on: the guard, prompt screens, lenses and advice."""
    from ledger_gate.policy.config import set_governance
    from ledger_gate.policy.documents import all_documents

    set_governance(True)
    print("Governance is on, also in sessions that are open. `ledger-gate check` tries a command.")
    for document in all_documents():
        if error := document.current().error:
            print(f"Degraded: {error}; the last good copy is in force.")
