"""Named sets of paths, such as `secret-files`, as `places.json` defines them.

A pattern without a slash is a file name. One with a slash covers everything beneath it too, and
is found at any depth unless it starts with `/` or `~`. A leading `!` takes paths out again.
Letter case is ignored, as it is by default on macOS.
"""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec

from ledger_gate.base.paths import Folders, folders

PLACES = msgspec.json.decode(
    Path(__file__).with_name("places.json").read_bytes(), type=dict[str, list[str]]
)
SECRET_PLACES = frozenset({"credential-stores", "secret-files", "private-keys"})
_SOMEONES_HOME = re.compile(r"(?:/home/[^/]+|/users/[^/]+|(?:/var)?/root|/c/users/[^/]+)(?=/|$)")
_HIDDEN = re.compile(r"\.[^*]")
_NOWHERE: frozenset[str] = frozenset()


def has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


class _Folder(msgspec.Struct):
    """The patterns that begin with the same segments."""

    places: list[str] = []
    named: dict[str, "_Folder"] = {}
    wild: dict[str, "_Folder"] = {}

    def collect(self, segments: list[str], depth: int, found: list[str]) -> None:
        found += self.places
        if depth == len(segments):
            return
        if segments[depth] in self.named:
            self.named[segments[depth]].collect(segments, depth + 1, found)
        for pattern, folder in self.wild.items():
            if fnmatchcase(segments[depth], pattern):
                folder.collect(segments, depth + 1, found)


class Places:
    def __init__(self, folders: Folders) -> None:
        self.folders = folders
        self.home = home = str(folders.user.home)
        self._homes = {home.lower(), os.path.realpath(home).lower()} - {"/"}
        self._names: dict[str, list[str]] = {}
        self._shapes: dict[str, list[tuple[str, str, str]]] = {}  # by a literal end's character
        self._tree = _Folder()
        variables = {
            "$CONFIG": folders.config,
            "$STATE": folders.state,
            "$CACHE": folders.cache,
            "$CLIENT": folders.user.host,
            "$HOOKS": folders.user.versions,
            **{f"${name}": Path(path) for name, path in folders.user.variables.items()},
        }
        for place, patterns in PLACES.items():
            for pattern in patterns:
                variable, _, rest = pattern.partition("/")
                if variable in variables:
                    path = f"{variables[variable]}/{rest}"
                    self._add(path, place)
                    self._add(os.path.realpath(path), place)
                elif not variable.startswith("$"):  # else no variable moves that client's folder
                    self._add(pattern.removeprefix("!"), "!" * (pattern[0] == "!") + place)

    def _add(self, pattern: str, place: str) -> None:
        pattern = pattern.lower()
        if "/" in pattern:
            folder = self._tree
            for segment in self._segments(pattern.rstrip("/")):
                children = folder.wild if has_wildcard(segment) else folder.named
                folder = children.setdefault(segment, _Folder())
            folder.places.append(place)
        elif "*" in pattern:
            start, _, end = pattern.partition("*")
            self._shapes.setdefault(start[:1] or f"*{end[-1]}", []).append((start, end, place))
        else:
            self._names.setdefault(pattern, []).append(place)

    def _segments(self, path: str) -> list[str]:
        for home in self._homes:
            if path.startswith(home) and path[len(home) : len(home) + 1] in ("", "/"):
                return f"~{path[len(home) :]}".split("/")
        if found := _SOMEONES_HOME.match(path):
            path = f"~{path[found.end() :]}"
        return path.split("/")

    def of(self, path: str) -> frozenset[str]:
        """The places that a normalised path is in. The disk is not consulted."""
        segments = self._segments(path.lower())
        name = segments[-1]
        found = list(self._names.get(name, ()))
        for key in (name[:1], f"*{name[-1:]}"):
            for start, end, place in self._shapes.get(key, ()):
                if name.startswith(start) and name.endswith(end):
                    found.append(place)
        for depth, segment in enumerate(segments, start=1):
            if segment in self._tree.named:
                self._tree.named[segment].collect(segments, depth, found)
        if not found:
            return _NOWHERE
        return frozenset(place for place in found if place[0] != "!" and f"!{place}" not in found)

    def spelled_out(self, path: str) -> Iterator[str]:
        """The known names that `.en?` or `~/.s*h` could stand for, whether or not they exist."""
        segments = path.split("/")
        for depth, segment in enumerate(segments):
            if (
                has_wildcard(segment)
                and len(segment) < 64
                and (_HIDDEN.match(segment) or "*" not in segment)
            ):
                for name in (*self._names, *self._tree.named):
                    if fnmatchcase(name, segment):
                        yield "/".join([*segments[:depth], name, *segments[depth + 1 :]])
                return


_latest: Places | None = None


def known_places() -> Places:
    global _latest
    if _latest is None or _latest.folders is not folders():
        _latest = Places(folders())
    return _latest
