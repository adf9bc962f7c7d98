import os
from typing import Annotated

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.cli.output import JsonFlag, print_json, print_table
from ledger_gate.config.modes import Mode

app = typer.Typer()


@app.command(epilog="Example: ledger-gate mode assist --folder ~/work/shop")
def mode(
    chosen: Annotated[
        str | None, typer.Argument(metavar="[MODE]", help=f"One of {', '.join(Mode)}.")
    ] = None,
    folder: Annotated[
        str | None, typer.Option(metavar="DIR", help="Only for this folder and those in it.")
    ] = None,
    unset: Annotated[
        bool, typer.Option("--unset", help="Let the folder follow the default again.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show or set how the gate brings agents to the code ledger."""
    from ledger_gate.base.paths import expand_home
    from ledger_gate.base.projects import find_project
    from ledger_gate.config.settings import CONFIG
    from ledger_gate.consult.switches import mode_of_folder, read_mode, set_mode

    if unset and (chosen is not None or folder is None):
        raise typer.BadParameter("give a folder and no mode, as in `mode --folder . --unset`")
    place = os.path.realpath(expand_home(folder or "."))
    if folder is not None and not unset and not os.path.isdir(place):
        raise UserError(f"{folder} is not a folder.")
    if unset or chosen is not None:
        set_mode(None if chosen is None else _named(chosen), None if folder is None else place)

    snapshot = CONFIG.current()
    gate = snapshot.value.gate
    here = mode_of_folder(gate, place, find_project(place)) or gate.mode
    folders = dict(sorted(gate.folder_modes()))
    variable = os.environ.get("LEDGER_GATE_MODE", "").strip()
    forced = read_mode(variable) if variable else None
    if as_json:
        print_json({"mode": here, "default": gate.mode, "folders": folders, "variable": forced})
        return
    print(f"The mode {f'in {place}' if folders else 'everywhere'} is {here}: it {here.summary}.")
    if folders:
        print_table([("Default", gate.mode), *folders.items()])
    if forced:
        print(f"A session started from this shell runs in {forced}, as LEDGER_GATE_MODE is set.")
    if snapshot.error:
        print(f"Degraded: {snapshot.error}; the last good copy is in force.")
    if chosen is None and not unset:
        print("\nThe other modes:")
        print_table((f"  {each}", each.summary) for each in Mode if each is not here)


def _named(name: str) -> Mode:
    try:
        return Mode(name)
    except ValueError:
        raise UserError(f"there is no mode {name!r}. Choose from {', '.join(Mode)}.") from None
