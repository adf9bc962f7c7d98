import typer

from ledger_gate.cli.output import JsonFlag, print_json

app = typer.Typer(name="daemon", help="Start or stop the daemon. Hooks do this by themselves.")


@app.command()
def start(as_json: JsonFlag = False) -> None:
    """Start the daemon, unless it is running."""
    from ledger_gate.daemon import control

    pid = int(control.start().pid)
    if as_json:
        print_json({"pid": pid})
    else:
        print(f"The daemon is running, as pid {pid}.")


@app.command()
def stop(as_json: JsonFlag = False) -> None:
    """Stop the daemon. The next hook call starts it again."""
    from ledger_gate.daemon import control

    stopped = control.stop()
    if as_json:
        print_json({"stopped": stopped})
    else:
        print("The daemon has stopped." if stopped else "The daemon was not running.")
