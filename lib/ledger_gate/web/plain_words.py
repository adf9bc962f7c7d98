"""A validator's complaint about a field, for a person who fills in a form."""

import re

_KINDS = {
    "int": "a whole number",
    "float": "a number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "an object",
}
_BOUNDS = {">=": "at least", "<=": "at most", ">": "more than", "<": "less than"}


def plainly(cause: str) -> str:
    """Any other text is returned as it is."""
    if found := re.fullmatch(r"duplicate id (.*), already used by \S+", cause, re.DOTALL):
        return f"another entry is already named {found[1]}"
    if found := re.fullmatch(r"Invalid (?:enum )?value (.*?)(; use .*)?", cause, re.DOTALL):
        return f"cannot be {found[1]}{found[2] or ''}"
    found = re.fullmatch(r"Expected `(\w+)[^`]*`(.*?)(; use .*)?", cause, re.DOTALL)
    if not found:
        return cause
    kind, detail = found[1], found[2]
    if detail.startswith(" matching regex"):
        return "is not written in the form that this field takes"
    if detail == " of length >= 1":
        return "is required"
    if bound := re.fullmatch(r"( of length)? ([<>]=?) (\S+?)(?:\.0)?", detail):
        limit = f"{_BOUNDS[bound[2]]} {bound[3]}"
        unit = "characters" if kind == "str" else "entries"
        return f"must have {limit} {unit}" if bound[1] else f"must be {limit}"
    rest = "" if detail.startswith(", got") else detail
    return f"must be {_KINDS.get(kind, kind)}{rest}{found[3] or ''}"
