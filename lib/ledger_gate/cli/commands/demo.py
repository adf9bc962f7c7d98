import typer

from ledger_gate.cli.commands.console import Open, Port

app = typer.Typer()


@app.command(epilog="Example: ledger-gate demo --no-open")
def demo(port: Port = None, open_browser: Open = True) -> None:
    """Open the console on sample data in a scratch folder. Your own data is not touched."""
    from ledger_gate.web import launch
    from ledger_gate.web.demo import sample_data
    from ledger_gate.web.demo.sessions import SAMPLE

    print("Making sample data, which is removed when you stop.", flush=True)
    with sample_data() as backend:
        # Not the usual port, whose browser session belongs to the real console.
        launch.open_console(backend, SAMPLE, port or 0, open_browser)
