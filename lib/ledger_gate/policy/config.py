"""config.json: one section for each part of the product."""

from typing import Annotated

from msgspec import Meta, field

from ledger_gate.advice.settings import AdviceSettings
from ledger_gate.consult.fault_plan import write_fault_plan
from ledger_gate.consult.settings import GateSettings
from ledger_gate.delegation.settings import DelegationSettings
from ledger_gate.evidence.settings import EvidenceSettings
from ledger_gate.ledger.settings import LedgerSettings
from ledger_gate.policy.section import Section
from ledger_gate.policy.snapshot import Document


class GovernanceSettings(Section, frozen=True):
    enabled: bool = False


class DaemonSettings(Section, frozen=True):
    idle_minutes: Annotated[float, Meta(gt=0, le=10_080)] = 30


class Config(Section, frozen=True):
    governance: GovernanceSettings = field(default_factory=GovernanceSettings)
    gate: GateSettings = field(default_factory=GateSettings)
    ledger: LedgerSettings = field(default_factory=LedgerSettings)
    delegation: DelegationSettings = field(default_factory=DelegationSettings)
    advice: AdviceSettings = field(default_factory=AdviceSettings)
    evidence: EvidenceSettings = field(default_factory=EvidenceSettings)
    daemon: DaemonSettings = field(default_factory=DaemonSettings)


CONFIG = Document(
    "config.json",
    Config,
    starter=lambda: {
        "governance": {"enabled": False},
        "gate": {"mode": "hard", "calls": 20, "minutes": 20},
    },
    on_change=lambda value: write_fault_plan(value.governance.enabled, value.gate),
)


def config() -> Config:
    return CONFIG.current().value


def set_governance(enabled: bool, author: str = "") -> None:
    CONFIG.update(
        lambda written: written.setdefault("governance", {}).update(enabled=enabled), author=author
    )
