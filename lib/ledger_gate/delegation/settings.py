"""The `delegation` section of config.json."""

from ledger_gate.policy.section import Section


class DelegationSettings(Section, frozen=True):
    pass
