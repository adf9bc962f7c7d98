"""Every file that users edit."""

from typing import Any

from ledger_gate.advice.personas.library import PERSONAS
from ledger_gate.advice.routing import ROUTING
from ledger_gate.guard.policy import POLICY
from ledger_gate.policy.config import CONFIG
from ledger_gate.policy.snapshot import Document
from ledger_gate.policy.switches import CHOICES


def all_documents() -> list[Document[Any]]:
    return [CONFIG, CHOICES, POLICY, ROUTING, PERSONAS]
