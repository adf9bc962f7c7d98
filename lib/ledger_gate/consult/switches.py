"""Which mode a call runs in, and whether it bypasses the gate."""

import os

from ledger_gate.base.files import Json
from ledger_gate.base.paths import expand_home
from ledger_gate.base.projects import Project, is_within
from ledger_gate.config.gate import GateSettings, Mode
from ledger_gate.config.settings import CONFIG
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
    real = os.path.realpath(place.replace("\0", ""))
    return mode_of_folder(context.config.gate, real, context.project)


def mode_of_folder(settings: GateSettings, place: str, project: Project | None) -> Mode | None:
    """A worktree follows its repository's folder unless it has a mode of its own."""
    modes = settings.folder_modes()
    for path in filter(None, (place, project and project.repo)):
        for folder, mode in modes:
            if is_within(path, folder):
                return mode
    return None


def set_mode(mode: Mode | None, folder: str | None = None) -> None:
    """Sets the default, or the mode of a folder, given by its real path. None removes that."""

    def change(file: Json) -> None:
        gate = file.setdefault("gate", {})
        if folder is None:
            gate["mode"] = mode
            return
        written = gate.get("folders", {}).items()
        others = {
            name: its for name, its in written if os.path.realpath(expand_home(name)) != folder
        }
        gate["folders"] = others | ({folder: mode} if mode else {})

    CONFIG.update(change)
