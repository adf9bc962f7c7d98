"""What the user can switch on and off, and what a team holds on.

`governance` is a setting of config.json. The others are kept in switches.json, because the first
release refuses a config.json with a key that it does not know, on a laptop that is rolled back
or not yet upgraded.
"""

import os
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json, write_atomically
from ledger_gate.base.paths import state_folder
from ledger_gate.config.section import Section
from ledger_gate.config.settings import CONFIG, Config, config
from ledger_gate.config.shared import SharedDocument
from ledger_gate.config.snapshot import Document
from ledger_gate.config.switch_table import GOVERNANCE, GUARD, SWITCHES, Switch

Edit = tuple[Document[Any], Callable[[Json], object]]

# A switch that is left out has its default, and in a team's file is not held.
_Choices: Any = msgspec.defstruct(
    "Switches",
    [(each.name, bool | None, None) for each in SWITCHES if each is not GOVERNANCE],
    bases=(Section,),
    frozen=True,
)
CHOICES: SharedDocument[Any] = SharedDocument(
    "switches.json",
    _Choices,
    starter=dict,
    on_change=lambda own: _write_guard_plan(_is_chosen(GUARD, own) or is_held(GUARD)),
)


class State(msgspec.Struct):
    enabled: bool
    held: bool  # by the team
    covers: str


def is_on(switch: Switch) -> bool:
    if switch is GOVERNANCE:
        return config().governance.enabled
    return is_own_choice(switch) or is_held(switch)


def is_own_choice(switch: Switch) -> bool:
    """Whether it would be on if no team held it."""
    if switch is GOVERNANCE:
        return CONFIG.own().value.governance.enabled
    return _is_chosen(switch, CHOICES.own().value)


def is_held(switch: Switch) -> bool:
    """Whether this laptop's team keeps it on."""
    settings, choices = CONFIG.of_team(), CHOICES.of_team()
    return team_holds(switch, settings.value if settings else None, choices and choices.value)


def team_holds(switch: Switch, settings: Config | None, choices: object) -> bool:
    """A team that holds governance on holds every switch on."""
    return bool((settings and settings.governance.enabled) or getattr(choices, switch.name, None))


def states() -> dict[str, State]:
    return {each.name: State(is_on(each), is_held(each), each.covers) for each in SWITCHES}


def named(names: Iterable[str]) -> list[Switch]:
    """No name means every switch."""
    wanted = [name.strip().lower() for name in names]
    known = [each.name for each in SWITCHES]
    for name in wanted:
        if name not in known:
            raise UserError(f"there is no switch named {name!r}. Choose from {', '.join(known)}.")
    return [each for each in SWITCHES if each.name in wanted or not wanted]


def edits(chosen: list[Switch], enabled: bool, as_team: bool = False) -> list[Edit]:
    """The change to each file that sets these switches. A team's `off` only stops holding."""
    if not enabled and (held := [each.name for each in chosen if is_held(each)]):
        raise UserError(
            f"Your team keeps {', '.join(held)} on, so nothing was changed. "
            "See `ledger-gate team status`."
        )
    choice = None if as_team and not enabled else enabled
    choices = {each.name: choice for each in chosen if each is not GOVERNANCE}
    found: list[Edit] = [(CHOICES, lambda file: file.update(choices))] if choices else []
    if GOVERNANCE in chosen:
        found.insert(
            0, (CONFIG, lambda file: file.setdefault("governance", {}).update(enabled=enabled))
        )
    return found


def turn(chosen: Iterable[Switch], enabled: bool, author: str = "") -> None:
    planned = edits(list(chosen), enabled)
    for document, _ in planned:
        document.check_editable()
    for document, change in planned:
        document.update(change, author=author)


def summary() -> list[tuple[str, str]]:
    """A row for each switch, as commands print it."""
    return [
        (each.name.capitalize(), each.describe(is_on(each), is_held(each))) for each in SWITCHES
    ]


def write_fault_plan(settings: Config) -> None:
    """The few settings that the preflight needs to fail safely while Python cannot start.

    Line 1: the ledger's prefix and the gated tools. Then a mode and a folder a line, deepest
    first, and last the default mode.
    """
    gate = settings.gate
    lines = [
        " ".join([gate.prefixes[0], *gate.tools]),
        *(f"{mode} {folder.rstrip(os.sep)}" for folder, mode in gate.folder_modes()),
        gate.mode,
    ]
    write_atomically(state_folder() / "gate-plan", os.fsencode("\n".join(lines) + "\n"))
    _write_guard_plan(is_on(GUARD))


def _write_guard_plan(enabled: bool) -> None:
    """The file says that the guard is off, so that losing it errs on the safe side."""
    marker = state_folder() / "guard-off"
    if enabled:
        marker.unlink(missing_ok=True)
    else:
        marker.touch(0o600)


def _is_chosen(switch: Switch, choices: object) -> bool:
    choice: bool | None = getattr(choices, switch.name)
    return switch.default if choice is None else choice
