"""What `enable` and `disable` share."""

from typing import Annotated

import typer

from ledger_gate.cli.output import print_table
from ledger_gate.config.switch_table import SWITCHES

_HELP = "Any of: " + "; ".join(f"{each.name} ({each.covers})" for each in SWITCHES) + "."
Names = Annotated[list[str] | None, typer.Argument(metavar="[SWITCH]...", help=_HELP)]


def switch(names: list[str] | None, enabled: bool) -> None:
    from ledger_gate.config import switches
    from ledger_gate.documents import all_documents

    switches.turn(switches.named(names or ()), enabled)
    print_table(switches.summary())
    print("This also holds in sessions that are open.")
    for document in all_documents():
        if error := document.current().error:
            print(f"Degraded: {error}; the last good copy is in force.")
