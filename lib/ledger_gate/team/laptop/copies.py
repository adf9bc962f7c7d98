"""This laptop's copies of the team's files."""

from typing import Any

from ledger_gate.config.shared import SharedDocument
from ledger_gate.config.snapshot import InvalidDocument, revision_of
from ledger_gate.documents import all_documents
from ledger_gate.store import journal


def revisions_in_force() -> dict[str, str]:
    copies = {name: document.of_team() for name, document in _documents().items()}
    return {name: copy.revision for name, copy in copies.items() if copy and not copy.error}


def adopt(files: dict[str, str]) -> dict[str, str]:
    """Returns the cause for each file that could not be read."""
    refused = {}
    # The switch comes last, so that governance never starts under the rules of before.
    for name, document in reversed(_documents().items()):
        try:
            if name in files:
                document.adopt(data := files[name].encode())
                journal.record_change(f"team/{name}", revision_of(data), "team")
            else:
                document.confirm()
        except InvalidDocument as error:
            refused[name] = str(error)
    return refused


def discard() -> None:
    for name, document in _documents().items():
        document.adopt(None)
        journal.record_change(f"team/{name}", "", "")


def _documents() -> dict[str, SharedDocument[Any]]:
    return {each.name: each for each in all_documents() if isinstance(each, SharedDocument)}
