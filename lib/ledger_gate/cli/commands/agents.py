from typing import Annotated

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.cli.output import JsonFlag, local_time, print_json, print_table, printable

app = typer.Typer()


@app.command(epilog="Example: ledger-gate agents general-purpose:haiku")
def agents(
    agent: Annotated[
        str | None, typer.Argument(help="Show this agent's history. Part of its name will do.")
    ] = None,
    reset: Annotated[
        bool, typer.Option("--reset", help="Give it a newcomer's reputation again.")
    ] = False,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="Entries of history.")] = 50,
    as_json: JsonFlag = False,
) -> None:
    """Show each agent's reputation, or one agent's history."""
    from governed_agents.reputation import ReputationError
    from ledger_gate.clients.registry import started_by_agent
    from ledger_gate.verify import records

    if reset and agent is None:
        raise typer.BadParameter("name the agent to reset")
    if reset and started_by_agent():
        raise UserError("only the user can reset an agent. Run this in another terminal.")
    try:
        name = None if agent is None else records.named(agent)
        if reset and name is not None:
            records.reset(name)
        standings = [each for each in records.standings() if name in (None, each.agent)]
        history = records.history(name, limit) if name or as_json else []
    except ReputationError as error:
        raise UserError(str(error)) from None
    if as_json:
        print_json({"agents": standings, "history": history})
    elif not standings:
        print("No agent has worked under a contract yet.")
    else:
        rows = [(f"{s.reputation:.2f}", s.level, s.tasks, s.agent) for s in standings]
        print_table([("REPUTATION", "LEVEL", "TASKS", "AGENT"), *rows])
        if history:
            print()
            tasks = [
                (
                    *(local_time(e.at), e.status, "-" if e.score is None else f"{e.score:+.1f}"),
                    *(f"{e.reputation:.2f}", printable(e.objective, 70)),
                )
                for e in history
            ]
            print_table([("TIME", "RESULT", "SCORE", "AFTER", "TASK"), *tasks])
