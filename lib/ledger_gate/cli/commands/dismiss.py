from typing import Annotated

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.base.wording import counted
from ledger_gate.cli.output import JsonFlag, print_json

app = typer.Typer()


@app.command(epilog="Example: ledger-gate dismiss 42 43")
def dismiss(
    ids: Annotated[
        list[int] | None, typer.Argument(metavar="[ID]...", help="As `report` lists them.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every call that waits.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Take stopped calls off the waiting list, without allowing them."""
    from ledger_gate.activity import waiting
    from ledger_gate.clients.registry import started_by_agent
    from ledger_gate.store import stops
    from ledger_gate.store.preflight_log import readable_journal

    if bool(ids) == everything:
        raise typer.BadParameter("give either ids or --all")
    if started_by_agent():
        raise UserError("only the user can dismiss a call, in their own terminal.", "user-only")
    database = readable_journal()
    for stop in ids or ():
        if not (0 < stop < 2**53 and waiting.with_id(database, stop)):
            message = f"there is no stopped call {stop}. See `ledger-gate report`."
            raise UserError(message, "no-such-call")
    dismissed = stops.dismiss(database, ids or None)
    if as_json:
        print_json({"dismissed": dismissed})
    elif dismissed:
        print(f"Dismissed {counted(len(dismissed), 'call')}. The guard still stops such calls.")
    else:
        print("Nothing was waiting." if everything else "That was not waiting any more.")
