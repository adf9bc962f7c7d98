"""The few settings that the preflight needs to fail safely while Python cannot start."""

import os

from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import state_folder
from ledger_gate.config.gate import GateSettings


def write_gate_plan(settings: GateSettings) -> None:
    """Line 1: the ledger's prefix and the gated tools.

    Then a mode and a folder a line, deepest first, and last the default mode.
    """
    lines = [
        " ".join([settings.prefixes[0], *settings.tools]),
        *(f"{mode} {folder.rstrip(os.sep)}" for folder, mode in settings.folder_modes()),
        settings.mode,
    ]
    write_atomically(state_folder() / "gate-plan", os.fsencode("\n".join(lines) + "\n"))


def write_guard_plan(enabled: bool) -> None:
    """The file says that the guard is off, so that losing it errs on the safe side."""
    marker = state_folder() / "guard-off"
    if enabled:
        marker.unlink(missing_ok=True)
    else:
        marker.touch(0o600)
