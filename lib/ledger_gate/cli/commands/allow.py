from typing import Annotated

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.cli.output import JsonFlag, confirms, local_time, print_json, printable

app = typer.Typer()


@app.command(epilog="Example: ledger-gate allow 42")
def allow(
    stop: Annotated[
        int, typer.Argument(metavar="ID", min=1, max=2**53, help="As `report` lists it.")
    ],
    always: Annotated[bool, typer.Option("--always", help="For good, not just once.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do it without asking.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Let a stopped call through when the agent tries it again."""
    from ledger_gate.activity import search
    from ledger_gate.clients.registry import started_by_agent
    from ledger_gate.guard.allowing import allowance_for, grant
    from ledger_gate.store.preflight_log import readable_journal
    from ledger_gate.store.stops import ONCE_HOURS

    if started_by_agent():
        raise UserError("only the user can allow a call, in their own terminal.", "user-only")
    database = readable_journal()
    if (row := search.decision(database, stop)) is None:
        raise UserError(f"there is no call {stop}. See `ledger-gate report`.", "no-such-call")
    allowance = allowance_for(row)
    shown = (
        f"{row['tool']} {row['subject']}",
        f"  in {row['cwd']}, by {row['client']} at {local_time(row['at'])}",
        f"  stopped by {row['guard']}: {row['summary'] or row['reason']}",
    )
    typer.echo("\n".join(map(printable, shown)), err=as_json)
    if not (yes or confirms(f"Allow exactly this call {'for good' if always else 'once'}?")):
        raise UserError("nothing was allowed. Add --yes to go ahead.", "declined")
    grant(database, row, allowance, always=always)
    added = [entry["id"] for entry in allowance.exceptions] if always else []
    if as_json:
        print_json({"id": stop, "allowed": "always" if always else "once", "exceptions": added})
    elif always:
        print("Allowed for good, by an exception in policy.json. Tell the agent to try again.")
    else:
        print(f"Allowed once, within {ONCE_HOURS} hours. Tell the agent to try again.")
