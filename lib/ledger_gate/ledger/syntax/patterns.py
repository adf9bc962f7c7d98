"""Definitions by pattern, for text that has no grammar here or that its grammar cannot parse."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ledger_gate.ledger.syntax.definition import TYPE_KINDS, Definition

_MAX_KEYS = 2000
_MAX_TITLE = 120

_KEYWORDS = {
    keyword: kind
    for kind, keywords in {
        "function": "def defp defguard defdelegate fn fun func function sub proc rpc",
        "macro": "defmacro defmacrop macro",
        "class": "class object actor record contract message service model",
        "struct": "struct",
        "interface": "interface protocol defprotocol mixin",
        "trait": "trait",
        "enum": "enum",
        "type": "type typealias newtype data",
        "module": "module defmodule",
        "impl": "extension defimpl",
    }.items()
    for keyword in keywords.split()
}
_MODIFIERS = (
    "public private protected internal fileprivate open static final abstract sealed override "
    "export default pub local async suspend inline data case enum class mutating partial readonly "
    "nonisolated indirect implicit operator annotation value typedef"
)
_KEYWORD_DEFINITION = re.compile(
    rf"[ \t]*+(?:(?:@\w+|template ?<.{{0,200}}>|{'|'.join(_MODIFIERS.split())}) +){{0,6}}"
    rf"({'|'.join(_KEYWORDS)}) +(?:<[^>]{{0,80}}> *)?(?:[A-Z]+_[A-Z_]+ +(?=\w))?"
    r"((?:\w+[.:])*)([^\W\d]\w*(?:-\w+)*[?!]?)(?= *(?:$|[(<{\[:=,]|(?:do|extends|implements"
    r"|with|where|when|final|is)\b))"
)
# `const Name = struct` in Zig, `name :: Type` in Haskell, `name <- function` in R, `(defn name`.
_NAME_FIRST_DEFINITION = re.compile(
    r"[ \t]*+(?:pub )?const (?P<struct>\w+) = (?:packed |extern )?(?:struct|enum|union)\b"
    r"|(?P<function>[a-z][\w'.]*+) *(?::: |<- *function)"
    r"|\(def\w*-? +(?P<macro>[\w?!*<>-]+)"
)
_SQL = re.compile(
    r"\s*create\s+(?:(?:or|replace|alter|temp|temporary|unique|materialized|virtual|unlogged)\s+)*"
    r"(table|view|function|procedure|index|trigger|type)\s+(?:if\s+not\s+exists\s+)?"
    r"""(?:[\["`]?\w+[\]"`]?\.)*[\["`]?(\w+)""",
    re.IGNORECASE,
)
_SQL_KINDS = {"table": "table", "view": "table", "type": "type", "index": "key"}
_HEADING = re.compile(rf"#{{1,6}} +(.{{1,{_MAX_TITLE}}})")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,})\s*")
_FENCE = re.compile(r"\s*+(`{3,}+(?!.*`)|~{3,})")
_KEY = re.compile(r"""[ \t]*+(?:- )?["']?([A-Za-z_][\w.-]{0,100}+)["']?[ \t]*[:=]|\[+([\w.-]+)\]""")
_CLOSER = re.compile(r"[})\]]|end\b")
_CONTINUATION = re.compile(r"[{#]|\).*[{(=:]$|\).* do$|where\b|(?:public|private|protected):")


def in_code(lines: list[str]) -> list[Definition]:
    return _with_extents(lines, _code_names(lines))


def in_sql(lines: list[str]) -> list[Definition]:
    starts = {row: match for row, line in enumerate(lines) if (match := _SQL.match(line))}
    found = []
    for row, limit in pairwise([*starts, len(lines)]):
        statement, name = starts[row].groups()
        kind = _SQL_KINDS.get(statement.lower(), "function")
        ends = [end for end in range(row, limit) if lines[end].rstrip().endswith(";")]
        # A function's body has statements of its own.
        end = (max if kind == "function" else min)(ends, default=limit - 1)
        found.append(Definition(name, kind, row + 1, end + 1, row + 1))
    return found


def in_markdown(lines: list[str]) -> list[Definition]:
    titles = {row: title for row, text in _headings(lines) if (title := text.strip("#` \r"))}
    return [
        Definition(titles[row], "heading", row + 1, limit, row + 1)
        for row, limit in pairwise([*titles, len(lines)])
    ]


def _headings(lines: list[str]) -> Iterator[tuple[int, str]]:
    fence = ""
    for row, line in enumerate(lines):
        if fence:
            fence = "" if line.lstrip().startswith(fence) else fence
        elif match := _FENCE.match(line):
            fence = match[1]
        elif match := _HEADING.match(line):
            yield row, match[1]
        elif row and _UNDERLINE.fullmatch(line) and not (row > 1 and lines[row - 2].strip()):
            yield row - 1, lines[row - 1][:_MAX_TITLE]


def in_config(lines: list[str]) -> list[Definition]:
    names = (
        (row, match[1] or match[2], "key", "")
        for row, line in enumerate(lines[:_MAX_KEYS])
        if (match := _KEY.match(line))
    )
    return _with_extents(lines, names)


def _code_names(lines: list[str]) -> Iterator[tuple[int, str, str, str]]:
    for row, line in enumerate(lines):
        if match := _KEYWORD_DEFINITION.match(line.rstrip()):
            yield row, match[3], _KEYWORDS[match[1]], match[2].rstrip(".:")
        elif (match := _NAME_FIRST_DEFINITION.match(line)) and match.lastgroup:
            yield row, match[match.lastgroup], match.lastgroup, ""


def _with_extents(lines: list[str], names: Iterator[tuple[int, str, str, str]]) -> list[Definition]:
    found: list[Definition] = []
    enclosing: list[Definition] = []
    for row, name, kind, owner in names:
        while enclosing and enclosing[-1].end <= row:
            enclosing.pop()
        parent = owner or (enclosing[-1].name if enclosing else "")
        is_method = (
            kind == "function" and enclosing and enclosing[-1].kind in TYPE_KINDS - {"module"}
        )
        end = _last_row(lines, row) + 1
        found.append(
            Definition(name, "method" if is_method else kind, row + 1, end, row + 1, parent)
        )
        enclosing.append(found[-1])
    return found


def _last_row(lines: list[str], first: int) -> int:
    """A definition runs for as long as the lines are indented further than its first."""
    indent = len(lines[first]) - len(lines[first].lstrip())
    last = first
    for row in range(first + 1, len(lines)):
        text = lines[row].lstrip()
        if not text:
            continue
        depth = len(lines[row]) - len(text)
        if depth > indent:
            last = row
        elif not _CONTINUATION.match(text.rstrip()):
            return row if depth == indent and _CLOSER.match(text) else last
    return last
