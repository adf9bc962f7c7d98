"""JSON paths such as `$.lenses[2].when`, and the lines of a file at which they stand."""

import json
import re
from collections.abc import Iterator

Step = str | int

_STEP = re.compile(r'\.(\w+)|\[(\d+|"(?:[^"\\]|\\.)*")\]')
_BETWEEN = re.compile(r"[\s,:]*")
_read_value = json.JSONDecoder().raw_decode


def child_place(place: str, step: Step) -> str:
    is_word = isinstance(step, str) and re.fullmatch(r"\w+", step)
    return f"{place}.{step}" if is_word else f"{place}[{json.dumps(step, ensure_ascii=False)}]"


def steps_of(place: str) -> list[Step]:
    return [word or json.loads(other) for word, other in _STEP.findall(place)]


def place_of(part: object, whole: object) -> str:
    """Where that very object is within parsed JSON."""
    waiting = [("$", whole)]
    while waiting:
        place, value = waiting.pop()
        if value is part:
            return place
        if isinstance(value, dict | list):
            members = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += ((child_place(place, step), each) for step, each in members)
    return "$"


def line_of(place: str, data: bytes) -> int:
    """In valid JSON. For a key that is missing, the line of the object that lacks it."""
    text = data.decode(json.detect_encoding(data), "surrogatepass")
    start = value = _next_token(text, 0)
    for step in steps_of(place):
        if step not in (members := dict(_members(text, value))):
            break
        start, value = members[step]
    return text.count("\n", 0, start) + 1


def _members(text: str, opening: int) -> Iterator[tuple[Step, tuple[int, int]]]:
    """Each key or index, with the offsets at which the member and its value start."""
    at, number = _next_token(text, opening + 1), 0
    while text[opening] in "{[" and text[at] not in "}]":
        step, end = _read_value(text, at) if text[opening] == "{" else (number, at)
        value = _next_token(text, end)
        yield step, (at, value)
        at, number = _next_token(text, _read_value(text, value)[1]), number + 1


def _next_token(text: str, at: int) -> int:
    found = _BETWEEN.match(text, at)
    return found.end() if found else at
