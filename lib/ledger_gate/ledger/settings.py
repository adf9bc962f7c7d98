"""The `ledger` section of config.json."""

from ledger_gate.policy.section import Section


class LedgerSettings(Section, frozen=True):
    pass
