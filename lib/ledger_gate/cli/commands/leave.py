import typer

app = typer.Typer()


@app.command()
def leave() -> None:
    """Leave the team: stop sending, and drop its token and policy. Works without the server."""
    from ledger_gate.cli.output import printable
    from ledger_gate.team.laptop import enrolment, standing

    trouble = enrolment.leave()
    print("Left the team. Nothing more is sent, and your own policy alone is in force.")
    if trouble:
        print(printable(f"The server was not told: {trouble}"))
        print("Tell an admin, as Fleet cannot show that this laptop has left.")
    for sentence in standing.set_aside():
        print(printable(sentence))
