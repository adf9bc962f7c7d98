"""Whether the gate is SILENT, for a command that cannot afford to look every time."""

import contextlib
from pathlib import Path

from ledger_gate.base.paths import folders


def note(is_silent: bool) -> None:
    with contextlib.suppress(OSError):  # every other way of hearing the alarm looks afresh
        if is_silent:
            _mark().touch(0o600)
        else:
            _mark().unlink(missing_ok=True)


def still_silent() -> str | None:
    """The alarm's summary, if the last look raised it and a new one does too."""
    if not _mark().exists():
        return None
    from ledger_gate.health.status import Status, look
    from ledger_gate.store.preflight_log import whole_journal

    found = look(whole_journal())
    return found.summary if found.status is Status.SILENT else None


def _mark() -> Path:
    return folders().cache / "was-silent"
