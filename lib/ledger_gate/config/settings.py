"""config.json: one section for each part of the product."""

from typing import Annotated

from msgspec import Meta, field
from msgspec.structs import replace

from ledger_gate.config.advice import AdviceSettings
from ledger_gate.config.evidence import EvidenceSettings
from ledger_gate.config.gate import GateSettings
from ledger_gate.config.ledger import LedgerSettings
from ledger_gate.config.section import Section
from ledger_gate.config.shared import SharedDocument
from ledger_gate.config.unattended import UnattendedSettings
from ledger_gate.config.undo import UndoSettings
from ledger_gate.config.verify import DelegationSettings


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
    undo: UndoSettings = field(default_factory=UndoSettings)
    unattended: UnattendedSettings = field(default_factory=UnattendedSettings)
    daemon: DaemonSettings = field(default_factory=DaemonSettings)


def _under_team(team: Config, own: Config) -> Config:
    """A team can hold governance on. Every other setting is the user's."""
    return replace(own, governance=team.governance) if team.governance.enabled else own


def _tell_preflight(settings: Config) -> None:
    from ledger_gate.config.switches import write_fault_plan  # which imports this module

    write_fault_plan(settings)


CONFIG = SharedDocument(
    "config.json",
    Config,
    starter=lambda: {
        "governance": {"enabled": False},
        "gate": {"mode": "hard", "calls": 20, "minutes": 20},
    },
    on_change=_tell_preflight,
    merge=_under_team,
)


def config() -> Config:
    return CONFIG.current().value
