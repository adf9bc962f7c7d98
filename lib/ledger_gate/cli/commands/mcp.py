import os
import signal
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def mcp(
    client: Annotated[
        str, typer.Option(metavar="NAME", help="The client that it serves. Default: Claude Code.")
    ] = "",
) -> None:
    """Run the ledger's MCP server on standard input and output. The client starts it."""
    from ledger_gate.clients import registry
    from ledger_gate.mcp.server import serve

    # As an exception it would wait for the thread that reads standard input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    registry.serve(client or registry.DEFAULT)
    registry.caller().note_process(os.getppid())
    serve(registry.session_folder())
