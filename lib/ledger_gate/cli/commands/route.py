import typer

from ledger_gate.cli.output import JsonFlag, print_json
from ledger_gate.cli.task import TaskWords, task_text, warn_if_stale

app = typer.Typer()


@app.command(epilog="Example: ledger-gate route 'Add an index for the orders query'")
def route(task: TaskWords, as_json: JsonFlag = False) -> None:
    """Name the cheapest model that is shown to be good enough for a task."""
    from ledger_gate.advice import routing

    found = routing.route(task_text(task))
    warn_if_stale(routing.ROUTING)
    if as_json:
        print_json(found)
    else:
        print(f"{found.model}: {found.reason}")
        escalation = f"escalation {found.escalation_model}" if found.escalates else "no escalation"
        print(f"category {found.category}, {escalation}")
