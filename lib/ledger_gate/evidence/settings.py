"""The `evidence` section of config.json."""

from typing import Annotated

from msgspec import Meta

from ledger_gate.policy.section import Section


class EvidenceSettings(Section, frozen=True):
    retention_days: Annotated[int, Meta(ge=1, le=3650)] = 30
