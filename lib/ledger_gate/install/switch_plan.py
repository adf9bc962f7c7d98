"""The mode and the switches after an install, read before any environment exists."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json, read_object, section
from ledger_gate.config.modes import Mode
from ledger_gate.config.switch_table import GOVERNANCE, SWITCHES


def lines(enable: bool, mode: str | None) -> Iterator[str]:
    state = _folder("XDG_STATE_HOME", ".local/state")
    folders = _folder("XDG_CONFIG_HOME", ".config"), state / "last-good"
    with contextlib.suppress(ValueError):  # --apply says what is wrong with the file
        mode = mode or section(_first("config.json", folders), "gate").get("mode", Mode.HARD)
        yield from Mode(mode).described("would be")
    own = _choices(*folders)
    team = _choices(state / "team")
    for each in SWITCHES:
        held = bool(team.get(GOVERNANCE.name) or team.get(each.name))
        choice = own.get(each.name)
        enabled = enable or held or (each.default if choice is None else bool(choice))
        yield f"{each.name.capitalize()} would be {each.describe(enabled, held)}."


def _folder(variable: str, usual: str) -> Path:
    """As `paths` places it, whose platformdirs is not installed yet."""
    return Path(os.environ.get(variable, "").strip() or Path.home() / usual, "ledger-gate")


def _choices(*folders: Path) -> Json:
    governance = section(_first("config.json", folders), GOVERNANCE.name).get("enabled")
    return _first("switches.json", folders) | {GOVERNANCE.name: governance}


def _first(name: str, folders: tuple[Path, ...]) -> Json:
    for path in (folder / name for folder in folders):
        with contextlib.suppress(UserError):
            if path.exists():
                return read_object(path)
    return {}
