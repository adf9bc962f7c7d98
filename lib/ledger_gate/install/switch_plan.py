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
    if chosen := Mode(mode) if mode else _mode():
        yield from chosen.described("would be")
    team, off = _choices(_state_folder() / "team"), _switched_off()
    for each in SWITCHES:
        held = bool(team.get(GOVERNANCE.name) or team.get(each.name))
        enabled = enable or held or each.name not in off
        yield f"{each.name.capitalize()} would be {each.describe(enabled, held)}."


def undoing_flags(enable: bool, mode: str | None) -> list[str]:
    """For `lifecycle.prove`, to put back what these options are about to change."""
    flags = [f"--disable={name}" for name in _switched_off() if enable]
    earlier = _mode()
    return flags + (["--mode", earlier.value] if mode and earlier and earlier != mode else [])


def _mode() -> Mode | None:
    with contextlib.suppress(ValueError):  # --apply says what is wrong with the file
        return Mode(section(_first("config.json", _own_folders()), "gate").get("mode", Mode.HARD))
    return None


def _switched_off() -> list[str]:
    own = _choices(*_own_folders())
    return [s.name for s in SWITCHES if not (s.default if own.get(s.name) is None else own[s.name])]


def _own_folders() -> tuple[Path, Path]:
    return _folder("XDG_CONFIG_HOME", ".config"), _state_folder() / "last-good"


def _state_folder() -> Path:
    return _folder("XDG_STATE_HOME", ".local/state")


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
