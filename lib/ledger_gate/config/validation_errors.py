"""A validator's complaint as a place and a cause in plain words, for files, forms and the API."""

import difflib
import re
from functools import reduce
from operator import getitem
from typing import Any

import msgspec
from msgspec import inspect

from ledger_gate.config.json_places import child_place, steps_of

_KINDS = {
    "int": "a whole number",
    "float": "a number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "an object",
}
_BOUNDS = {">=": "at least", "<=": "at most", ">": "more than", "<": "less than"}
_ABOUT_A_KEY = re.compile(r"Object (missing required|contains unknown) field `(.*)`", re.DOTALL)
_ANY_KEY = "[...]"  # msgspec does not say under which key of a mapping the fault is


def explain(
    error: msgspec.ValidationError, model: Any = Any, given: object = None
) -> tuple[str, str]:
    """The cause and its JSON path. With the `model` and what was `given`, both say more."""
    found = re.fullmatch(r"(.*) - at `(key` in `)?(\$[^`]*)`", str(error), re.DOTALL)
    complaint, is_key, place = found.groups() if found else (str(error), None, "$")
    expected, description = _expected_at(inspect.type_info(model), place, bool(is_key))
    if _ANY_KEY in place or is_key:
        place = _with_key(error, model, given, place + _ANY_KEY * bool(is_key))
    if key := _ABOUT_A_KEY.fullmatch(complaint):
        cause = "is required" if key[1] == "missing required" else _unknown(key[2], expected)
        return cause, child_place(place, key[2])
    return _in_plain_words(complaint, description) + _choices(expected), place


def _in_plain_words(complaint: str, description: str) -> str:
    if found := re.fullmatch(r"Invalid (?:enum )?value (.*)", complaint, re.DOTALL):
        return f"cannot be {found[1]}"
    if not (found := re.fullmatch(r"Expected `(\w+)[^`]*`(.*)", complaint, re.DOTALL)):
        return complaint  # a model's own words
    kind, detail = found.groups()
    if detail.startswith(" matching regex"):
        return f"must be {description or 'written in another form'}"
    if detail == " of length >= 1":
        return "is required"
    if bound := re.fullmatch(r"( of length)? ([<>]=?) (\S+?)(?:\.0)?", detail):
        limit = f"{_BOUNDS[bound[2]]} {bound[3]}"
        unit = "characters" if kind == "str" else "entries"
        return f"must have {limit} {unit}" if bound[1] else f"must be {limit}"
    if got := re.fullmatch(r", got `(\w+)`", detail):
        is_fraction = (kind, got[1]) == ("int", "float")
        detail = ", with no decimal point" if is_fraction else f", not {_KINDS.get(got[1], got[1])}"
    return f"must be {_KINDS.get(kind, kind)}{detail}"


def _unknown(key: str, owner: inspect.Type | None) -> str:
    if not isinstance(owner, inspect.StructType):
        return "is an unknown field"
    keys = {field.encode_name.lower(): field.encode_name for field in owner.fields}
    close = difflib.get_close_matches(key.lower(), keys, n=1)
    hint = f"did you mean {keys[close[0]]}?" if close else f"use {', '.join(keys.values())}"
    return f"unknown key `{key}`; {hint}"


def _choices(expected: inspect.Type | None) -> str:
    match expected:
        case inspect.EnumType():
            return f"; use {', '.join(str(member.value) for member in expected.cls)}"
        case inspect.LiteralType():
            return f"; use {', '.join(map(str, expected.values))}"
    return ""


def _with_key(error: Exception, model: Any, given: object, place: str) -> str:
    """The place with the key that fails in the same way when it stands alone."""
    above, _, below = place.partition(_ANY_KEY)
    if given is not None:
        trial = msgspec.to_builtins(given)  # a copy
        mapping: Any = reduce(getitem, steps_of(above), trial)
        for key, value in list(mapping.items()):
            mapping.clear()
            mapping[key] = value
            try:
                msgspec.convert(trial, model)
            except msgspec.ValidationError as again:
                if str(again) == str(error):
                    return child_place(above, key) + below
    return above


def _expected_at(
    kind: inspect.Type | None, place: str, is_key: bool
) -> tuple[inspect.Type | None, str]:
    for step in re.findall(r"\.\w+|\[[^]]*\]", place):
        kind, _ = _bare(kind)
        if isinstance(kind, inspect.StructType):
            kind = next((each.type for each in kind.fields if each.encode_name == step[1:]), None)
        else:
            kind = getattr(kind, "item_type", None) or getattr(kind, "value_type", None)
    return _bare(getattr(_bare(kind)[0], "key_type", None) if is_key else kind)


def _bare(kind: inspect.Type | None) -> tuple[inspect.Type | None, str]:
    """The type without its annotations and `| None`, and the description among them."""
    if isinstance(kind, inspect.Metadata):
        return _bare(kind.type)[0], (kind.extra_json_schema or {}).get("description", "")
    if isinstance(kind, inspect.UnionType):
        return _bare(next(each for each in kind.types if not isinstance(each, inspect.NoneType)))
    return kind, ""
