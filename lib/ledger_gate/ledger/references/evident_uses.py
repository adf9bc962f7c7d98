"""Uses that a file's text alone makes evident. Resolving a file takes a hundred times as long.

Whatever is in doubt is passed over, so this finds some uses and never all.
"""

import posixpath
import re
import sys
from collections.abc import Iterator
from itertools import islice

from ledger_gate.ledger.file_kinds import role_of, suffix_of
from ledger_gate.ledger.lanes.hit import UseLine
from ledger_gate.ledger.references.dialects import RESOLVED, language_of
from ledger_gate.ledger.references.mentions import Cursor, mentions
from ledger_gate.ledger.syntax.definition import SECONDARY_KINDS, TYPE_KINDS, Definition
from ledger_gate.ledger.syntax.grammars import BY_SUFFIX
from ledger_gate.ledger.view import View

# The group is where the names come from. Each starts with a newline, which is quick to find.
_IMPORTS = {
    "python": r"\n[ \t]*(?:from +(\S+) +)?import +(?:\([^()]*\)|.*)",
    "script": r"""\n(?:import|export|const|let|var) [\w\s,*$]{0,80}(?:\{[^{}]*\})?\s*"""
    r"""(?:from *|= *require\()['"]([^'"]+)""",
    "rust": r"\n[ \t]*(?:pub\S* )?use (\w*)[^;]*",
    "java": r"\nimport (?:static )?([\w.]+)",
}
_OTHER_IMPORTS = r"\n[ \t]*(?:using|use|#include) ().*"
_RELATIVE = re.compile(r"\.|[@~]/|(?:crate|super|self)$")
_QUALIFIER = re.compile(r"(\w*)(?:(?<!\.)\.|::|->|\\)\s*\Z")
_KEY = re.compile(r"\??:(?!:)|=(?!=)| :=")  # follows a field, a keyword or a new variable
_PACKAGE = re.compile(r"^package +([\w.]+)", re.MULTILINE)
_MENTIONS_TRIED = 20


def can_be_evident(path: str, item: Definition) -> bool:
    """A member depends on its object's type, and a plain word may well be a local variable."""
    if suffix_of(path) not in BY_SUFFIX:
        return False
    if item.kind in TYPE_KINDS and not item.name.islower():
        return True
    is_plain_word = item.name.isalpha() and item.name.islower()
    return not (item.parent or item.kind == "method" or is_plain_word)


class EvidentUses:
    def __init__(
        self, view: View, home: int, item: Definition, namesakes: list[tuple[int, Definition]]
    ) -> None:
        self._view, self._home, self._item = view, home, item
        self._path = view.paths[home]
        self._language = language_of(self._path)
        self._defining = {(document, one.line) for document, one in namesakes}
        rivals = [
            (document, one)
            for document, one in namesakes
            if document != home
            and one.kind not in SECONDARY_KINDS
            and language_of(view.paths[document]) == self._language
        ]
        self._with_rivals = {document for document, _ in rivals}
        self._rival_roles = {
            role_of(view.paths[document]) for document, one in rivals if one.parent == item.parent
        }
        self._package = self._package_of(view.text(home))
        places = re.split(r"[/.]", self._path.replace("-", "_"))[:-1]
        self._places = set(places) - (
            sys.stdlib_module_names if self._language == "python" else set()
        )

    def first(self, documents: list[int], wanted: int) -> tuple[dict[int, UseLine], list[int]]:
        """The first use in each file until there are enough, and the files that left a doubt."""
        found: dict[int, UseLine] = {}
        doubtful = []
        for document in documents:
            if len(found) >= wanted:
                break
            lines = self._lines(document)
            for line in islice(lines, 1):
                if evident := line or next(filter(None, islice(lines, _MENTIONS_TRIED)), None):
                    found[document] = evident
                else:
                    doubtful.append(document)
        return found, doubtful

    def _lines(self, document: int) -> Iterator[UseLine | None]:
        """The number and the text of each line with a use, and None for a mention in doubt."""
        path, name = self._view.paths[document], self._item.name
        if language_of(path) != self._language:
            return
        text = "\n" + self._view.text(document)
        imports = Cursor(re.compile(_IMPORTS.get(self._language, _OTHER_IMPORTS)), text)
        is_bound = document == self._home or self._is_shared_with(path, text)
        for following, offset in mentions(path, text, name):
            if statement := imports.around(offset):
                is_bound = document == self._home or self._is_home_module(statement[1] or "", path)
                continue
            number = following - 1
            is_inside = document == self._home and self._item.start <= number <= self._item.end
            if is_inside or (document, number) in self._defining:
                continue
            if access := _QUALIFIER.search(text, max(0, offset - 60), offset):
                is_evident = self._is_home_qualifier(access[1], path, text)
            else:
                is_evident = is_bound and not _KEY.match(text, offset + len(name))
            line = text[text.rfind("\n", 0, offset) + 1 : offset + 1000].partition("\n")[0]
            yield (
                UseLine(number, line) if is_evident and document not in self._with_rivals else None
            )

    def _package_of(self, text: str) -> str:
        found = self._language in ("go", "java") and _PACKAGE.search(text)
        return found[1] if found else ""

    def _is_shared_with(self, path: str, text: str) -> bool:
        """Whether the file sees the name without importing it."""
        if self._language not in RESOLVED:
            return self._is_unrivalled(path)
        is_beside = self._language != "go" or (
            posixpath.dirname(path) == posixpath.dirname(self._path)
        )
        is_packaged = bool(self._package) and not self._item.parent
        return is_packaged and is_beside and self._package_of(text) == self._package

    def _is_unrivalled(self, path: str) -> bool:
        return not self._rival_roles & {"source", role_of(path)}

    def _is_home_module(self, source: str, importer: str) -> bool:
        if self._language == "java":
            return source == f"{self._package}.{self._item.qualified_name}"
        if _RELATIVE.match(source):
            return self._is_unrivalled(importer)
        top = re.match(r"(?:@[\w-]+/)?([\w-]*)", source)
        is_here = top is not None and top[1].replace("-", "_") in self._places
        return is_here and "source" not in self._rival_roles and role_of(self._path) == "source"

    def _is_home_qualifier(self, qualifier: str, path: str, text: str) -> bool:
        if self._language == "go":
            folder = posixpath.dirname(self._path)
            return qualifier == self._package and f"/{folder or qualifier}" in text
        if self._item.parent:
            return qualifier == self._item.parent and self._is_unrivalled(path)
        return self._language != "script" and self._is_home_module(qualifier, path)
