from pathlib import Path
from typing import Annotated

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.cli.output import JsonFlag, print_json, print_table
from ledger_gate.cli.task import TaskWords, task_text, warn_if_stale

app = typer.Typer(name="personas")


@app.callback(
    invoke_without_command=True,
    epilog="Example: ledger-gate personas suggest 'Review the login form for XSS'",
)
def personas(context: typer.Context, as_json: JsonFlag = False) -> None:
    """List the expert personas, rank them for a task, or export them as subagents."""
    from ledger_gate.advice.personas.library import PERSONAS

    warn_if_stale(PERSONAS)
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}
        return
    from msgspec.structs import replace

    library = [replace(one, id=one.slug) for one in PERSONAS.current().value.personas]
    if as_json:
        print_json({"personas": library})
        return
    rows = [
        (one.id, one.name, (one.recommended_model or "routed") if one.enabled else "disabled")
        for one in library
    ]
    print_table([("ID", "NAME", "MODEL"), *rows])


@app.command(epilog="Example: ledger-gate personas suggest 'Review the login form for XSS'")
def suggest(task: TaskWords, as_json: JsonFlag = False) -> None:
    """Rank the personas for a task, and say why."""
    from ledger_gate.advice.personas import suggest as ranking

    found = ranking.suggest(task_text(task))
    if as_json:
        print_json(found)
        return
    print(f"{found.category} task, blast radius {found.blast_radius}")
    print_table((one.name, one.recommended_model, one.why) for one in found.personas)
    if not found.personas:
        print("No persona fits.")


@app.command(epilog="Example: ledger-gate personas export --to agents")
def export(
    to: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: the client's agents folder.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Overwrite files that you edited.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write the enabled personas as subagent definitions."""
    from ledger_gate.advice.personas import export as exporting
    from ledger_gate.clients import registry

    done = exporting.export(to.absolute() if to else registry.get().agents_folder(), force)
    if as_json:
        print_json({"files": [one._asdict() for one in done]})
    else:
        print_table((one.action, one.path) for one in done)
    if kept := [one.path.name for one in done if one.action == "kept"]:
        raise UserError(f"Kept your own {', '.join(kept)}. --force overwrites.")
