"""Every file that users edit. Features own them, so only the pipeline and the edges import this."""

import contextlib
from pathlib import Path
from typing import Any

from ledger_gate.base import faults
from ledger_gate.base.paths import folders
from ledger_gate.config.settings import CONFIG
from ledger_gate.config.snapshot import Document, last_good_folder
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


def reload_if_edited() -> None:
    """As `reload_if_faulty`, and also when a file is no longer what was last taken in."""
    with contextlib.suppress(OSError):  # it has no copy yet, or reloading names the cause
        files = filter(Path.is_file, folders().config.glob("*.json"))
        if all(
            file.read_bytes() == (last_good_folder() / file.name).read_bytes() for file in files
        ):
            return reload_if_faulty()
    return reload_documents()


def reload_if_faulty() -> None:
    """Clear the fault of a file that has been mended. It loads nothing while all is well."""
    if any(fault.name.endswith(".json") for fault in faults.active()):
        reload_documents()
