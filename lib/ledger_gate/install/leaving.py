"""An uninstall ends the laptop's membership of a team."""

import shutil
from pathlib import Path

from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import read_pins
from ledger_gate.install import environment


def leave_team(home: Path) -> None:
    """The token goes even if the version in `home` can no longer start."""
    pins = read_pins(home)
    if pins is None or not (team := pins.folders.state / "team").exists():
        return
    try:
        print(environment.run_module(home, "ledger_gate", "leave"))
    except UserError:
        shutil.rmtree(team, ignore_errors=True)
        print("The team's token was removed, but its server could not be told. Tell an admin.")
