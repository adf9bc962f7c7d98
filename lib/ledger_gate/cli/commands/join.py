import sys
from typing import Annotated

import typer

app = typer.Typer()


@app.command(epilog="Example: ledger-gate join https://gate.example.com")
def join(
    url: Annotated[str, typer.Argument(help="The team server's address.")],
    token: Annotated[
        str | None,
        typer.Option(
            envvar="LEDGER_GATE_TOKEN", help="If left out, it is asked for or read from stdin."
        ),
    ] = None,
    ca_file: Annotated[
        str | None,
        typer.Option(envvar="SSL_CERT_FILE", help="Certificates to trust instead of the system's."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before joining.")] = False,
) -> None:
    """Enrol this laptop with a team's server. It first says what will be sent."""
    from ledger_gate.cli.output import print_table, printable
    from ledger_gate.config.switches import summary
    from ledger_gate.team.laptop import enrolment, standing
    from ledger_gate.team.wording import clock_problem

    print(enrolment.DISCLOSURE.format(url=enrolment.address_to_join(url)), flush=True)
    at_a_terminal = sys.stdin.isatty()
    if token is None:
        token = typer.prompt("Token", hide_input=True) if at_a_terminal else sys.stdin.read(4096)
    server = enrolment.server_for(url, token, ca_file)
    if at_a_terminal and not yes:
        typer.confirm("Join?", default=True, abort=True)
    member = enrolment.join(server)
    print(printable(f"Joined as {member.who}."))
    for sentence in standing.set_aside():
        print(printable(sentence))
    if member.refused:
        print(f"This version cannot read the team's {', '.join(member.refused)}. Upgrade it.")
    if member.clock_error:
        print(f"Note: {clock_problem(member.clock_error)}.")
    print_table(summary())
