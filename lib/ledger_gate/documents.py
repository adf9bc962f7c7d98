"""Every file that users edit."""

from typing import Any

from ledger_gate.advice.personas.library import PERSONAS
from ledger_gate.advice.routing import ROUTING
from ledger_gate.config.settings import CONFIG
from ledger_gate.config.snapshot import Document
from ledger_gate.config.switches import CHOICES
from ledger_gate.guard.policy import POLICY


def all_documents() -> list[Document[Any]]:
    return [CONFIG, CHOICES, POLICY, ROUTING, PERSONAS]
