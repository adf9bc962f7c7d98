"""The few settings that the preflight needs to fail safely while Python cannot start."""

import os

from ledger_gate.consult.settings import GateSettings
from ledger_gate.files import write_atomically
from ledger_gate.paths import state_folder


def write_fault_plan(governed: bool, settings: GateSettings) -> None:
    """Line 1: governance, the ledger's prefix and the gated tools.

    Then a mode and a folder a line, deepest first, and last the default mode.
    """
    lines = [
        " ".join(["governed" if governed else "ungoverned", settings.prefixes[0], *settings.tools]),
        *(f"{mode} {folder.rstrip(os.sep)}" for folder, mode in settings.folder_modes()),
        settings.mode,
    ]
    write_atomically(state_folder() / "fault-plan", os.fsencode("\n".join(lines) + "\n"))
