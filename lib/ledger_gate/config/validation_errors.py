"""Turning a validation error into a place, a cause and what would have been right."""

import difflib
import re

import msgspec
from msgspec import inspect


def explain(error: msgspec.ValidationError, model: type) -> tuple[str, str]:
    """The cause and its JSON path."""
    cause, _, place = str(error).partition(" - at `")
    place = place.rstrip("`") or "$"
    expected = _type_at(inspect.type_info(model), place)
    unknown = re.fullmatch(r"Object contains unknown field `(.*)`", cause)
    if unknown and isinstance(expected, inspect.StructType):
        keys = {field.encode_name.lower(): field.encode_name for field in expected.fields}
        close = difflib.get_close_matches(unknown[1].lower(), keys, n=1)
        hint = f"did you mean {keys[close[0]]}?" if close else f"use {', '.join(keys.values())}"
        return f"unknown key `{unknown[1]}`; {hint}", place
    if isinstance(expected, inspect.EnumType):
        return f"{cause}; use {', '.join(str(member.value) for member in expected.cls)}", place
    if isinstance(expected, inspect.LiteralType):
        return f"{cause}; use {', '.join(map(str, expected.values))}", place
    return cause, place


def _type_at(kind: inspect.Type | None, place: str) -> inspect.Type | None:
    for step in re.findall(r"\.\w+|\[[^]]*\]", place):
        kind = _bare(kind)
        if isinstance(kind, inspect.StructType):
            kind = next((each.type for each in kind.fields if each.encode_name == step[1:]), None)
        else:
            kind = getattr(kind, "item_type", None) or getattr(kind, "value_type", None)
    return _bare(kind)


def _bare(kind: inspect.Type | None) -> inspect.Type | None:
    if isinstance(kind, inspect.Metadata):
        return _bare(kind.type)
    if isinstance(kind, inspect.UnionType):
        return _bare(next(each for each in kind.types if not isinstance(each, inspect.NoneType)))
    return kind
