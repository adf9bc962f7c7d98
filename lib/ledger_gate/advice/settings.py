"""The `advice` section of config.json."""

from ledger_gate.policy.section import Section


class AdviceSettings(Section, frozen=True):
    pass
