from typing import Annotated

import typer

app = typer.Typer()

Port = Annotated[
    int | None, typer.Option(min=0, max=65_535, help="The port to serve on; 0 takes a free one.")
]
Open = Annotated[bool, typer.Option("--open/--no-open", help="Open the link in a browser.")]


@app.command(epilog="Example: ledger-gate console --no-open --port 8080")
def console(port: Port = None, open_browser: Open = True) -> None:
    """Open the console, signed in. Serves it until Ctrl-C, unless a server runs already."""
    from ledger_gate.daemon.chores import do_chores
    from ledger_gate.store.journal import local_identity
    from ledger_gate.web import launch
    from ledger_gate.web.laptop import LaptopBackend

    launch.open_console(LaptopBackend(do_chores), local_identity(), port, open_browser)
