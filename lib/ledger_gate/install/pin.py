"""Run by a new version's own Python: record the folders that it will use from now on."""

import os
import sys
from pathlib import Path

from ledger_gate.base.files import format_json, write_atomically
from ledger_gate.base.paths import (
    CODE_ROOT,
    PINS_FILE,
    PREFLIGHT,
    Pins,
    folders_from_environment,
    user_folders_from_environment,
)
from ledger_gate.clients import registry
from ledger_gate.install.source import with_pins


def main(home: str, repair: str, plugin_data: str) -> None:
    user = user_folders_from_environment(*registry.folder_variables())
    user = user._replace(plugin_data=Path(plugin_data) if plugin_data else None)
    places = folders_from_environment()._replace(user=user)
    # A relative entry would find programs inside whichever repository a hook looks at.
    search_path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    pins = Pins(Path(home).name, places, search_path, repair)
    write_atomically(CODE_ROOT / PINS_FILE, format_json(pins.to_json()), 0o644)
    pinned = {
        "home": home,
        "state": str(places.state),
        "active": str(user.active_link),
        "repair": repair,
    }
    preflight = CODE_ROOT / PREFLIGHT
    write_atomically(preflight, with_pins(preflight.read_bytes(), pinned), 0o755)


main(*sys.argv[1:])
