from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ledger_gate.web.backend import Backend

app = typer.Typer()

DatabaseUrl = Annotated[
    str | None,
    typer.Option(
        "--database",
        envvar="LEDGER_GATE_DATABASE",
        metavar="URL",
        help="A team's postgresql:// database, instead of this machine's own.",
    ),
]


@app.command(epilog="Example: ledger-gate serve --port 8080")
def serve(
    port: Annotated[
        int | None, typer.Option(min=0, max=65_535, help="7433 by default; 0 takes a free one.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(help="A name under which a proxy serves this. Repeatable.")
    ] = None,
    remote_admin: Annotated[
        bool, typer.Option("--remote-admin", help="Take admin tokens from beyond loopback.")
    ] = False,
    database: DatabaseUrl = None,
) -> None:
    """Serve the HTTP API and the console."""
    from ledger_gate.web import server
    from ledger_gate.web.access import Exposure, host_name

    names = [host_name(name.rpartition("//")[2].rstrip("/")) for name in allow_host or ()]
    if not all(names):
        raise typer.BadParameter("give a name such as gate.example.com", param_hint="--allow-host")
    exposure = Exposure(frozenset(filter(None, (host.lower(), *names))), remote_admin)
    backend = open_backend(database)
    listener = server.listen(host, server.USUAL_PORT if port is None else port)
    address = server.address_of(listener)
    server.serve(listener, backend, exposure, lambda: print(f"Serving on {address}", flush=True))


def open_backend(database: str | None) -> "Backend":
    if database:
        from ledger_gate.store.postgres import PostgresDatabase
        from ledger_gate.team.backend import TeamBackend

        return TeamBackend(PostgresDatabase(database))
    from ledger_gate.daemon.chores import do_chores
    from ledger_gate.web.laptop import LaptopBackend

    return LaptopBackend(do_chores)
