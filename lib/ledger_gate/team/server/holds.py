"""The switches that a team holds on, and what letting go of them would do to its laptops."""

from collections.abc import Iterable

from msgspec import Struct

from ledger_gate.config import switches
from ledger_gate.config.settings import config
from ledger_gate.config.switch_table import GOVERNANCE, SWITCHES, Switch
from ledger_gate.team.server.fleet import NOT_ENROLLED, Laptop
from ledger_gate.web.errors import HttpError


class Release(Struct):
    """One switch that would no longer be held, and the laptops by what it would do there."""

    switch: str
    covers: str
    goes_off: int
    stays_on: int
    unknown: int  # the first release does not report its user's own choice


def states() -> dict[str, switches.State]:
    files = config(), switches.CHOICES.current().value
    holds = {each: switches.team_holds(each, *files) for each in SWITCHES}
    return {each.name: switches.State(on, on, each.covers) for each, on in holds.items()}


def edits(chosen: list[Switch], enabled: bool) -> list[switches.Edit]:
    if not enabled:
        _check_releasable(chosen)
    return switches.edits(chosen, enabled, as_team=True)


def preview_release(chosen: list[Switch], laptops: Iterable[Laptop]) -> list[Release]:
    """Letting go of governance also lets go of each switch that only it held."""
    _check_releasable(chosen)
    enrolled = [laptop for laptop in laptops if laptop.state not in NOT_ENROLLED]
    held, choices, releases = states(), switches.CHOICES.current().value, []
    for each in SWITCHES:
        falls_too = GOVERNANCE in chosen and not switches.team_holds(each, None, choices)
        if held[each.name].held and (each in chosen or falls_too):
            own = [laptop.own_switches.get(each.name) for laptop in enrolled]
            releases.append(Release(each.name, each.covers, *map(own.count, (False, True, None))))
    return releases


def _check_releasable(chosen: list[Switch]) -> None:
    if GOVERNANCE not in chosen and config().governance.enabled:
        raise HttpError(409, "While the team holds governance on, it holds every switch on.")
