import sys
from typing import Annotated

import typer

from ledger_gate.cli.commands.serve import DatabaseUrl, open_backend
from ledger_gate.cli.output import JsonFlag, local_time, print_json, print_table

app = typer.Typer(
    name="token",
    help="Create, list and revoke the HTTP API's bearer tokens.",
    epilog="Example: ledger-gate token create ana --team payments",
    no_args_is_help=True,
)


@app.command(epilog="Example: ledger-gate token create ana --team payments")
def create(
    name: Annotated[str, typer.Argument(help="The developer whom its decisions are put down to.")],
    team: Annotated[str, typer.Option(help="That developer's team.")] = "",
    admin: Annotated[
        bool, typer.Option("--admin", help="Let it change policy and tokens.")
    ] = False,
    database: DatabaseUrl = None,
) -> None:
    """Print a new bearer. Only its hash is kept, so it cannot be shown again."""
    from ledger_gate.base.identity import Identity
    from ledger_gate.web import tokens

    print(tokens.issue(open_backend(database), Identity(name, team), admin=admin).bearer)
    if sys.stdout.isatty():
        print("Copy it now: it cannot be shown again.", file=sys.stderr)


@app.command("list")
def list_tokens(database: DatabaseUrl = None, as_json: JsonFlag = False) -> None:
    """Show the tokens, without their bearers."""
    from ledger_gate.web import tokens

    found = tokens.listed(open_backend(database).database)
    if as_json:
        print_json({"tokens": found})
    elif not found:
        print("There are no tokens. `ledger-gate token create NAME` makes one.")
    else:
        rows = [
            (
                token.id,
                token.developer_id,
                token.team,
                "admin" if token.admin else "developer",
                local_time(token.created_at),
                local_time(token.revoked_at) if token.revoked_at else "",
            )
            for token in found
        ]
        print_table([("ID", "NAME", "TEAM", "ROLE", "CREATED", "REVOKED"), *rows])


@app.command(epilog="Example: ledger-gate token revoke ana")
def revoke(
    which: Annotated[str, typer.Argument(help="A token's id, or a name for all of its tokens.")],
    database: DatabaseUrl = None,
) -> None:
    """Revoke tokens at once, with the console sessions that they signed in."""
    from ledger_gate.web import tokens

    backend = open_backend(database)
    warnings = tokens.revocation_warnings(backend, which)
    for token in tokens.revoke(backend, which):
        print(f"Revoked {token.id}, a token of {token.developer_id}.")
    for warning in warnings:
        print(warning)
