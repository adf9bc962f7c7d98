from pathlib import Path
from typing import Annotated

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.cli.output import JsonFlag, print_json

app = typer.Typer()


@app.command(epilog="Example: ledger-gate guidance --write AGENTS.md")
def guidance(
    write: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Put it in a marked block of this file.")
    ] = None,
    check: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Exit 1 unless this file's copy is current.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print what agents are told about the ledger, or keep a copy in their instructions file."""
    from ledger_gate.config.settings import config
    from ledger_gate.ledger import guidance as copies

    if write and check:
        raise UserError("Give either --write or --check.")
    message = text = copies.guidance(config().gate)
    report: dict[str, object] = {"text": text}
    if write:
        report["changed"] = copies.write_copy(write, text)
        message = f"Wrote the guidance to {write}." if report["changed"] else f"{write} is current."
    if check:
        report["current"] = copies.is_copy_current(check, text)
        repair = f"lacks the current guidance. Run `ledger-gate guidance --write {check}`."
        message = f"{check} {'is current.' if report['current'] else repair}"
    if as_json:
        print_json(report)
    else:
        print(message)
    raise typer.Exit(0 if report.get("current", True) else 1)
