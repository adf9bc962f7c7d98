import os
import signal

import typer

app = typer.Typer()


@app.command()
def mcp() -> None:
    """Run the ledger's MCP server on standard input and output. The client starts it."""
    from ledger_gate.clients import registry
    from ledger_gate.mcp.server import serve

    # As an exception it would wait for the thread that reads standard input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    registry.get().note_process(os.getppid())
    serve(registry.session_folder())
