from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.cli.task import note, task_text, warn_if_stale

app = typer.Typer()


# Without -h, an unknown short option reaches the client in one piece.
@app.command(
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]},
    epilog="Example: croute 'Fix the typos in README.md' --permission-mode acceptEdits",
)
def croute(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TASK [CLIENT ARGUMENTS]", help="The task, then what to pass to the client."
        ),
    ] = None,
    contract: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Verify the work, and escalate if it falls short."),
    ] = None,
    model: Annotated[str | None, typer.Option(help="Use this model, not the routed one.")] = None,
) -> None:
    """Run the headless client on the model that a task is routed to."""
    named = list(takewhile(_is_task, words or ()))
    task, arguments = task_text(named), (words or [])[len(named) :]
    if contract:
        raise typer.Exit(_under_contract(contract, task, model, arguments))
    if not named:
        raise UserError('Give the task first: croute "TASK" [CLIENT ARGUMENTS]')
    from ledger_gate.clients import registry

    raise typer.Exit(registry.get().run_headless(task, _models(task, model)[0], arguments))


def _is_task(word: str) -> bool:
    """A quoted sentence may start with a hyphen; an option's name holds no space."""
    return not word.startswith("-") or word == "-" or " " in word.partition("=")[0]


def _models(task: str, chosen: str | None) -> tuple[str, str]:
    from ledger_gate.advice.routing import ROUTING, route

    found = route(task)
    warn_if_stale(ROUTING)
    if chosen:
        return chosen, ROUTING.current().value.escalation_from(chosen)
    note(f"{found.category} task on {found.model}: {found.reason}")
    return found.model, found.escalation_model


def _under_contract(path: Path, task: str, model: str | None, arguments: list[str]) -> int:
    from ledger_gate.advice import dispatch

    if any(argument.startswith("--output-format") for argument in arguments):
        raise UserError("With --contract the output is the last reply. Drop --output-format.")
    contract = dispatch.approved_contract(path)
    outcome = dispatch.run_contract(
        contract, task, *_models(task or contract.objective, model), arguments
    )
    if outcome.reply:
        print(outcome.reply, flush=True)
    for line in [] if outcome.passed else outcome.details.splitlines():
        note(line)
    note(f"{outcome.status} on {outcome.model}")
    return outcome.status.exit_code
