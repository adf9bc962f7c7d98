"""What the ledger knows about one named thing in a file."""

import re
from heapq import nlargest

import msgspec

TYPE_KINDS = frozenset(
    {"class", "struct", "interface", "enum", "trait", "type", "module", "union", "table"}
)
CALLABLE_KINDS = frozenset({"function", "method", "macro"})
# These say something about a name that is defined elsewhere, or in many places.
SECONDARY_KINDS = frozenset({"declaration", "impl", "namespace", "heading"})
VALUE_KINDS = frozenset({"constant", "variable", "field", "key"})


class Definition(msgspec.Struct, array_like=True, frozen=True, gc=False):
    name: str
    kind: str
    start: int
    end: int
    line: int
    """The line that holds the name. Annotations can start a definition above it."""
    parent: str = ""

    @property
    def is_minor(self) -> bool:
        """A short value, which belongs to the passage around it."""
        return self.kind in VALUE_KINDS and self.end - self.start < 3

    @property
    def qualified_name(self) -> str:
        return f"{self.parent}.{self.name}" if self.parent else self.name


def longest(definitions: list[Definition], count: int) -> list[Definition]:
    return nlargest(count, definitions, key=lambda item: item.end - item.start)


class Outline(msgspec.Struct, array_like=True, frozen=True, gc=False):
    definitions: list[Definition]
    passage_starts: list[int]
    line_count: int
    comment_runs: list[int]
    """Numbers of lines of code and of comment, in turn."""

    def passage(self, number: int) -> tuple[int, int]:
        following = self.passage_starts[number + 1 : number + 2] or [self.line_count + 1]
        return self.passage_starts[number], following[0] - 1

    def enclosing(self, line: int) -> Definition | None:
        """The innermost definition around a line."""
        around = [item for item in self.definitions if item.start <= line <= item.end]
        return around[-1] if around else None


def name_parts(qualified: str) -> list[str]:
    """The owners and the name, as any language joins them. A private member loses its `#`."""
    return re.split(r"::|->|\.#|[.#\\]", qualified.removeprefix("#"))
