"""What happens when a call is stopped while the person is away."""

from ledger_gate.config.section import Section


class UnattendedSettings(Section, frozen=True):
    on_stop: str = ""  # a shell command
