"""Finds the places that a text points at: frames of tracebacks, paths, and links to lines."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_PATH = r"(?<![\w./\\@+-])(?P<path>[\w./\\@+-]{1,300}\.[A-Za-z]\w{0,5})\b"
_LINE = r"""(?:["']?,? (?:on |at )?line |:(?:line )?|\#L|\((?=\d+[,)]))(?P<line>\d{1,7})"""
_LOCATION = re.compile(rf"{_PATH}(?:{_LINE})?")
_FUNCTION_AFTER = re.compile(r"""(?::\d+)?[,:]? ?in [`']?(?:[\w:]+[.#])?(\w+(?:[!?=](?='))?)""")
_FUNCTION_BEFORE = re.compile(r"(?:\bat|\bin|^\s*\d+:?) (?:async |new )?([\w$.:<>/]+) ?\(?\S*$")
# Go and Rust name a frame's function on the line above, and PHP as the call on the line below.
_FUNCTION_ABOVE = {
    "go": re.compile(r"\s*\S*?\.(?:\(\S+\)\.)?(\w+)(?:\[\.{3}\]|\.func[\d.]+)*\([^()]*\)\s*$"),
    "rs": re.compile(r"\s*\d+: .*?::(\w+)(?:::\{\{closure\}\})*(?:::h[0-9a-f]{16})?\s*$"),
}
_FUNCTION_BELOW = {"php": re.compile(r"\s*#\d+ [^(]*(?:\(\d+\))?: (?:\S*(?:->|::|\\))?(\w+)\(")}
# Python prints the innermost frame last. The other languages print it first.
_INNERMOST_LAST = (".py", ".pyx")
_CONTEXT_CHARACTERS = 200
_MAX_FRAME = 400
_MAX_LOCATIONS = 2000


class Location(NamedTuple):
    parts: tuple[str, ...]
    """The folders and the file, as far as the text gives them."""
    line: int
    """Zero if none is given."""
    function: str


def locations_in(text: str) -> list[Location]:
    """Those with a line come innermost first."""
    lines = ["", *text.split("\n"), ""]
    found = [
        _location(match, above, below)
        for above, line, below in zip(lines, lines[1:], lines[2:], strict=False)
        for match in _matches(line)
    ]
    flipped = [item for item in found if item.parts[-1].endswith(_INNERMOST_LAST) and item.function]
    return list(dict.fromkeys([*reversed(flipped), *found]))[:_MAX_LOCATIONS]


def _matches(line: str) -> Iterable[re.Match[str]]:
    return _LOCATION.finditer(line) if "." in line else ()


def _location(match: re.Match[str], above: str, below: str) -> Location:
    parts = [part for part in re.split(r"[/\\]", match["path"]) if part.strip(".")]
    line, function = match.string, ""
    if match["line"]:
        before = line[max(0, match.start() - _CONTEXT_CHARACTERS) : match.start()]
        if after := _FUNCTION_AFTER.match(line, match.end()):
            function = after[1]
        elif caller := _FUNCTION_BEFORE.search(before):
            *owners, function = re.split(r"[.:/]+", caller[1])
            if len(parts) == 1:  # on the JVM the package gives the folders
                parts = [*owners[:-1], *parts]
        elif len(before.split()) <= 1:
            suffix = parts[-1].rpartition(".")[2]
            for patterns, neighbour in ((_FUNCTION_ABOVE, above), (_FUNCTION_BELOW, below)):
                if suffix in patterns and (named := patterns[suffix].match(neighbour[:_MAX_FRAME])):
                    function = named[1]
    return Location(tuple(parts), int(match["line"] or 0), function)


def _shared_ending(location: Location, path: str) -> int:
    """How many of the last parts of a path the location has."""
    pairs = zip(reversed(location.parts), reversed(path.split("/")), strict=False)
    count = 0
    for given, own in pairs:
        if given != own:
            break
        count += 1
    return count


def resolve(locations: list[Location], paths: dict[int, str]) -> list[tuple[Location, list[int]]]:
    """Each location that is in the project, with the documents that fit it best."""
    names = {location.parts[-1] for location in locations}
    by_name: dict[str, list[int]] = {}
    for document, path in paths.items():
        if (name := path.rpartition("/")[2]) in names:
            by_name.setdefault(name, []).append(document)
    resolved = []
    for location in locations:
        namesakes = by_name.get(location.parts[-1], ())
        fits = {item: _shared_ending(location, paths[item]) for item in namesakes}
        best = max(fits.values(), default=0)
        # A library's utils.py is not ours, unless ours has no folder to tell them apart by.
        is_vague = best == 1 and len(location.parts) > 1
        documents = [
            item
            for item, fit in fits.items()
            if fit == best and not (is_vague and "/" in paths[item])
        ]
        if documents:
            resolved.append((location, documents))
    return resolved
