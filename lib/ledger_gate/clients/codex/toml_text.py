"""Editing tables of a TOML file, and leaving every other byte as it is.

The installer runs before any library is there, and `tomllib` cannot write. It does the parsing.
"""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ledger_gate.base.files import Json

Table = tuple[str, ...]

_MAY_CLOSE = re.compile(r"""(?:[]}]|"{3}|'{3})\s*(?:#|$)""")  # a value of several lines
_OPENS_TEXT = re.compile(r"""[\w\s.\ufeff-]+=\s*("{3}|'{3})""")


class _Statement(NamedTuple):
    text: str
    table: Table  # the one that it opens or stands in
    value: Json | None  # None for a header, and empty for a comment or a blank line


def with_values(text: str, table: Table, values: Json) -> str:
    """Set these keys of a table, which is added at the end if it is new."""
    end = _line_end(text)
    if text and not text.endswith("\n"):
        text += end
    statements = list(_statements(text))
    if not any(each.table == table for each in statements):
        statements.append(_Statement(f"{end * bool(text)}[{'.'.join(table)}]{end}", table, None))
    present = {key for each in statements if each.table == table for key in each.value or ()}

    def line(key: str) -> str:
        return f"{key} = {json.dumps(values[key], ensure_ascii=False)}{end}"

    parts = []
    for each in statements:
        key = next(iter(each.value or ()), "")
        is_stale = each.table == table and key in values and each.value != {key: values[key]}
        parts.append(line(key) if is_stale else each.text)
        if each.table == table and each.value is None:
            parts += (line(key) for key in values if key not in present)
    return "".join(parts)


def with_first_line(text: str, line: str) -> str:
    """The one place where a key is sure to be in no table."""
    rest = text.removeprefix("\ufeff")
    return f"{text.removesuffix(rest)}{line}{_line_end(text)}{rest}"


def with_tables_moved(text: str, place_of: Callable[[Table], Table | None]) -> str:
    """Rename each table as `place_of` says, or drop it where that says None. Comments stay."""
    parts: list[str] = []
    for each in _statements(text):
        place = place_of(each.table)
        if place == each.table or each.value == {} or (place and each.value):
            parts.append(each.text)
        elif place:
            name = ".".join(_key(part) for part in place)
            parts.append(f"[{name}{each.text[each.text.rindex(']') :]}")
        elif each.value is None and parts and parts[-1].isspace():
            parts.pop()  # the blank line that set it apart
    return "".join(parts)


def _line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _key(name: str) -> str:
    return name if name.isascii() and name.isalpha() else json.dumps(name, ensure_ascii=False)


def _statements(text: str) -> Iterator[_Statement]:
    """A statement is the fewest lines that are valid on their own."""
    table: Table = ()
    pending = closing = ""
    for line in (f"{each}\n" for each in text.removesuffix("\n").split("\n") if text):
        if not pending:
            closing = opened[1] if (opened := _OPENS_TEXT.match(line)) else ""
        goes_on = bool(pending) and not (closing in line and _MAY_CLOSE.search(line))
        pending += line
        if goes_on:
            continue
        with suppress(tomllib.TOMLDecodeError):
            source = pending.removeprefix("\ufeff")
            value = tomllib.loads(source)
            is_header = source.lstrip().startswith("[")
            table = _path_in(value) if is_header else table
            yield _Statement(pending, table, None if is_header else value)
            pending = ""


def _path_in(header: object) -> Table:
    if not (isinstance(header, dict) and header):
        return ()
    [(name, inner)] = header.items()
    return name, *_path_in(inner)
