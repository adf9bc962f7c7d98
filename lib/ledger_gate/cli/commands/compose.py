import sys
from typing import Annotated

import typer

from ledger_gate.cli.output import JsonFlag, print_json, printable
from ledger_gate.cli.task import TaskWords, note, task_text, warn_if_stale

app = typer.Typer()


@app.command(epilog="Example: ledger-gate compose --pointers 'Speed up the invoice export'")
def compose(
    task: TaskWords,
    root: Annotated[
        str | None, typer.Option(metavar="DIR", help="The task's project. Default: this one.")
    ] = None,
    pointers: Annotated[
        bool | None, typer.Option(help="Name the places where the ledger would start.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Wrap a task with its model, personas and guardrails, ready to paste."""
    from ledger_gate.advice import compose as composing
    from ledger_gate.advice.personas.library import PERSONAS
    from ledger_gate.advice.routing import ROUTING
    from ledger_gate.guard.policy import POLICY
    from ledger_gate.ledger.access import agent_session

    composed = composing.compose(task_text(task), root, pointers, session=agent_session())
    warn_if_stale(POLICY, ROUTING, PERSONAS)
    if as_json:
        print_json(composed)
    elif composed.reason:
        print(printable(composed.reason), file=sys.stderr)
    else:
        for line in composed.notes:
            note(line)
        print(composed.prompt, end="")
    if composed.blocked:
        raise typer.Exit(1)
