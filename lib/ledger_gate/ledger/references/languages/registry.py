"""Reads a file with the reader of its language."""

from ledger_gate.ledger.file_kinds import suffix_of
from ledger_gate.ledger.references.dialects import language_of
from ledger_gate.ledger.references.facts import Facts
from ledger_gate.ledger.references.languages.go import Go
from ledger_gate.ledger.references.languages.java import Java
from ledger_gate.ledger.references.languages.other import Other
from ledger_gate.ledger.references.languages.python import Python
from ledger_gate.ledger.references.languages.reader import Reader
from ledger_gate.ledger.references.languages.rust import Rust
from ledger_gate.ledger.references.languages.script import Script
from ledger_gate.ledger.syntax.grammars import BY_SUFFIX
from ledger_gate.ledger.syntax.parsed import syntax_tree

_READERS: dict[str, type[Reader]] = {
    "python": Python,
    "script": Script,
    "go": Go,
    "rust": Rust,
    "java": Java,
}


def read_facts(path: str, data: bytes) -> Facts | None:
    """Run this only in a process with limits: some input takes a parser gigabytes."""
    root, _ = syntax_tree(BY_SUFFIX[suffix_of(path)], data)
    if root is None:
        return None
    try:
        return _READERS.get(language_of(path), Other)(path, data).read(root)
    except (IndexError, ValueError):
        if root.has_error:  # a node of a half-typed edit can lack a part
            return None
        raise
