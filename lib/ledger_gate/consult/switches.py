"""Which mode a call runs in, and whether it bypasses the gate."""

import os

from ledger_gate.base.projects import is_within
from ledger_gate.config.gate import Mode
from ledger_gate.consult import claims
from ledger_gate.core.context import Context, GateSwitches
from ledger_gate.core.events import Event


def read_mode(text: str) -> Mode:
    """A typo must not turn the gate off, so anything unknown is `hard`."""
    try:
        return Mode(text)
    except ValueError:
        return Mode.HARD


def resolve_switches(event: Event, context: Context) -> GateSwitches:
    settings, environment = context.config.gate, context.environment
    chosen = _mode_of_call(event, context) if settings.folders else None
    mode = chosen or settings.mode
    asked = read_mode(environment.mode) if environment.mode.strip() else None
    bypass = environment.bypass.strip() == "1"
    ignored: dict[str, str] = {}
    if bypass or (asked and asked.is_looser_than(mode)):
        values = {claims.MODE: environment.mode, claims.BYPASS: environment.bypass}
        ignored = claims.unapproved(event, context.session_folder, values)
        asked = None if claims.MODE in ignored else asked
        bypass = bypass and claims.BYPASS not in ignored
    mode = asked or mode
    brief = settings.brief and mode is Mode.ADVISORY
    return GateSwitches(mode, bypass, bool(asked or chosen), brief, tuple(ignored.values()))


def _mode_of_call(event: Event, context: Context) -> Mode | None:
    in_project = event.target and context.repos.project(event.target)
    place = (event.target if in_project else event.cwd) or os.sep
    # A worktree follows its repository's folder unless it has a mode of its own.
    places = (os.path.realpath(place.replace("\0", "")), context.project and context.project.repo)
    modes = context.config.gate.folder_modes()
    for path in filter(None, places):
        for folder, mode in modes:
            if is_within(path, folder):
                return mode
    return None
