"""Every file that users edit. Features own them, so only the pipeline and the edges import this."""

from typing import Any

from ledger_gate.base import faults
from ledger_gate.config.settings import CONFIG
from ledger_gate.config.snapshot import Document
from ledger_gate.config.switches import CHOICES


def all_documents() -> list[Document[Any]]:
    from ledger_gate.advice.personas.library import PERSONAS
    from ledger_gate.advice.routing import ROUTING
    from ledger_gate.guard.policy import POLICY

    return [CONFIG, CHOICES, POLICY, ROUTING, PERSONAS]


def reload_documents() -> None:
    """Take in edits that no hook has met yet: they go into the journal, or become faults."""
    for document in all_documents():
        document.current()


def reload_if_faulty() -> None:
    """Clear the fault of a file that has been mended. It loads nothing while all is well."""
    if any(fault.name.endswith(".json") for fault in faults.active()):
        reload_documents()
