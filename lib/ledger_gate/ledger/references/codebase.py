"""The files that a question may read, with their facts."""

import math
import os
import posixpath
import weakref
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ledger_gate.ledger import terms
from ledger_gate.ledger.file_kinds import suffix_of
from ledger_gate.ledger.references.dialects import language_of
from ledger_gate.ledger.references.facts import Facts, Symbol
from ledger_gate.ledger.references.store import FactStore
from ledger_gate.ledger.syntax.definition import Definition
from ledger_gate.ledger.syntax.grammars import BY_SUFFIX
from ledger_gate.ledger.view import StaleFile, View, quoted

_CHARACTERS_IN_MEMORY = 600_000  # their facts take fifteen times as many bytes


@dataclass(eq=False)
class File:
    path: str
    language: str
    codebase: "Codebase" = field(repr=False)

    @cached_property
    def facts(self) -> Facts:
        """The codebase drops them when it holds too many, and they are loaded again."""
        if (facts := self.codebase.facts(self.path)) is None:
            raise StaleFile(self.path)
        return facts

    def owner(self, scope: int) -> Symbol | None:
        symbol = self.facts.scopes[scope].owner
        return None if symbol is None else self.facts.symbols[symbol]

    def around(self, scope: int | None) -> list[int]:
        """The symbols that hold a scope, from the inside out."""
        found = []
        while scope is not None:
            if (owner := self.facts.scopes[scope].owner) is not None:
                found.append(owner)
            scope = self.facts.scopes[scope].parent
        return found


class Codebase:
    """With `earlier`, those paths have that text instead, or do not exist where it is None."""

    def __init__(
        self, view: View, store: FactStore, earlier: Mapping[str, str | None] | None = None
    ) -> None:
        self.view, self.store = view, store
        self._earlier = earlier or {}
        self._documents = {path: document for document, path in view.paths.items()}
        gone = {path for path, text in self._earlier.items() if text is None}
        self.paths = (self._documents.keys() | self._earlier.keys()) - gone
        self.allowance = math.inf
        """How many characters may be parsed in search of uses."""
        self.unparsed: set[str] = set()
        """The files that the allowance did not reach."""
        self._held = 0
        self._texts: dict[str, str] = {}
        self._files: dict[str, File | None] = {}
        self._found: dict[tuple[str, str], list[str]] = {}
        self._defining: dict[tuple[str, str, str | None], list[File]] = {}

    def exists(self, path: str) -> bool:
        """A file can exist without being indexed, as when it is ignored or too large."""
        return os.path.lexists(f"{self.view.root}/{path}")

    def text(self, path: str) -> str:
        """Empty for a file that is missing, or that the asker may not read."""
        if path not in self._texts:
            if path not in self.paths or not self.view.may_read(path):
                return ""
            if self._held > _CHARACTERS_IN_MEMORY:
                self._drop_contents()
            self._texts[path] = self._earlier.get(path) or (
                "" if path in self._earlier else self.view.text(self._documents[path])
            )
            self._held += len(self._texts[path])
        return self._texts[path]

    def _drop_contents(self) -> None:
        for file in filter(None, map(self._files.get, self._texts)):
            vars(file).pop("facts", None)
        self._texts.clear()
        self._held = 0

    def outline(self, path: str) -> list[Definition]:
        is_readable = path in self._documents and self.view.may_read(path)
        return self.view.outline(self._documents[path]).definitions if is_readable else []

    def facts(self, path: str) -> Facts | None:
        text = self.text(path) if suffix_of(path) in BY_SUFFIX else ""
        return self.store.facts(path, text) if text else None

    def file(self, path: str) -> File | None:
        if path not in self._files:
            self._files[path] = None
            if facts := self.facts(path):
                self._files[path] = file = File(path, language_of(path), weakref.proxy(self))
                file.facts = facts
        return self._files[path]

    def file_if_affordable(self, path: str) -> File | None:
        """Once the allowance is spent, only a file that has been parsed before."""
        is_spent = self.store.characters_parsed > self.allowance
        is_new = is_spent and path not in self._files and suffix_of(path) in BY_SUFFIX
        if is_new and not self.store.has(path, self.text(path)):
            self.unparsed.add(path)
            return None
        return self.file(path)

    def holding(self, name: str, column: str = "body") -> list[str]:
        """The files that may have this word, as far as the index can tell."""
        if (name, column) not in self._found:
            wholes = [quoted(term) for word in terms.words(name) if (term := terms.whole(word))]
            documents = self.view.matching(f"{column}: ({' '.join(wholes)})") if wholes else None
            paths = {self.view.paths[item] for item in documents or ()} if wholes else self.paths
            found = (paths | self._earlier.keys()) & self.paths
            self._found[name, column] = sorted(found)
        return self._found[name, column]

    def defining(self, name: str, language: str = "", folder: str | None = None) -> list[File]:
        """The files whose outline has this name."""
        if (key := (name, language, folder)) not in self._defining:
            self._defining[key] = [
                file
                for path in self.holding(name, "symbols")
                if folder in (None, posixpath.dirname(path)) and language in ("", language_of(path))
                if name in self.text(path) and (file := self.file(path))
            ]
        return self._defining[key]

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """Paths by their last part."""
        found = defaultdict(list)
        for path in self.paths:
            found[path.rpartition("/")[2]].append(path)
        return dict(found)

    @cached_property
    def folders(self) -> set[str]:
        found = {""}
        for folder in {path.rpartition("/")[0] for path in self.paths}:
            while folder not in found:
                found.add(folder)
                folder = folder.rpartition("/")[0]
        return found
