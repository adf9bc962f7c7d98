"""Picks the way to find a file's definitions."""

import re

from ledger_gate.ledger.file_kinds import format_of, suffix_of
from ledger_gate.ledger.syntax import patterns
from ledger_gate.ledger.syntax.definition import TYPE_KINDS, Definition
from ledger_gate.ledger.syntax.grammars import BY_SUFFIX
from ledger_gate.ledger.syntax.parsed import parse

_INTERPRETER = re.compile(
    rb"#!.{0,80}?\b(?:(?P<py>python)|(?P<js>node)|(?P<rb>ruby)|(?P<sh>\w*sh\b))"
)
# A parser takes a macro such as QT_BEGIN_NAMESPACE for the start of a function.
_BRACKETING_MACRO = re.compile(
    rb"^(?=[A-Z0-9_]*(?:BEGIN|END))[A-Z0-9]*_[A-Z0-9_]+\r?$", re.MULTILINE
)
# To a parser, the items in a macro such as `cfg_unix! { fn a() {} }` are only tokens.
_MACRO_OF_ITEMS = re.compile(
    rb"\n {0,8}(?!quote)\w{1,60}! ?\{(?=\s{1,80}(?://|#!?\[|(?:pub|fn|impl|struct|use|mod)\b))"
)
_PRAGMA_BYTES = 1000
_BY_FORMAT = {
    "code": patterns.in_code,
    "sql": patterns.in_sql,
    "markdown": patterns.in_markdown,
    "config": patterns.in_config,
}


def outline(path: str, data: bytes) -> list[Definition]:
    """The definitions in a file, in order, each before those nested in it."""
    grammar = BY_SUFFIX.get(suffix_of(path))
    if grammar is None and (script := _INTERPRETER.match(data)):
        grammar = BY_SUFFIX[str(script.lastgroup)]
    if grammar is None:
        find = _BY_FORMAT.get(format_of(path))
        return find(_lines(data)) if find else []
    if grammar is BY_SUFFIX["js"] and b"@flow" in data[:_PRAGMA_BYTES]:
        grammar = BY_SUFFIX["tsx"]  # Flow's types are written much as TypeScript's
    elif grammar in (BY_SUFFIX["c"], BY_SUFFIX["h"]):
        data = _BRACKETING_MACRO.sub(b"", data)
    elif (
        grammar is BY_SUFFIX["rs"] and (opened := _MACRO_OF_ITEMS.sub(b"\nextern {", data)) != data
    ):
        found, is_understood = parse(grammar, opened)
        if is_understood:
            return _in_order(found)
    found, is_understood = parse(grammar, data)
    if not is_understood:
        # Macros and half-typed edits make a parser miss or misread what follows them.
        types = {item.line for item in found if item.kind in TYPE_KINDS}
        named = {(item.line, item.name) for item in found}
        found += [
            item
            for item in patterns.in_code(_lines(data))
            if item.line not in types
            and (item.kind in TYPE_KINDS or (item.line, item.name) not in named)
        ]
    return _in_order(found)


def _in_order(found: list[Definition]) -> list[Definition]:
    return sorted(found, key=lambda item: (item.start, -item.end))


def _lines(data: bytes) -> list[str]:
    return data.decode(errors="replace").removesuffix("\n").split("\n")
