"""Names what is not indexed and could hold an answer, so that no answer denies what exists."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from governed_agents.secrets import redact_file
from ledger_gate.base.projects import is_within
from ledger_gate.ledger import sources
from ledger_gate.ledger.file_kinds import format_of
from ledger_gate.ledger.roots import UNPRINTABLE
from ledger_gate.ledger.view import View

_MAX_NAMED = 4
_MAX_FILES = 2000
_MAX_FILE_BYTES = 20_000_000
_MAX_BYTES = 40_000_000
_CONTEXT_CHARACTERS = 200
_NAME = re.compile(r"[A-Za-z_]\w*")
_LINK = "a symbolic link"
_CLONE = "a repository that .gitignore hides"


class Omission(NamedTuple):
    path: str
    reason: str


def omissions_for(view: View, query: str, sought: str) -> str:
    """Those that the query names, or that have the text `sought`, which the index lacks."""
    words = {word.strip("\"'`(),:").partition(":")[0] for word in query.split()[:200]}
    paths = [word.removeprefix(view.root).removeprefix("./") for word in words if "." in word]
    if not (paths or sought):
        return ""
    left_out = [item for item in _left_out(view) if view.may_read(item.path)]
    found = [named for item in left_out for named in _named(view, item, paths)]
    if sought and not found:
        found += islice(_holding(view, left_out, sought), _MAX_NAMED + 1)
    lines = [f"{path} is not indexed: {reason}." for path, reason in dict.fromkeys(found)]
    more = ["More files are not indexed."] if len(lines) > _MAX_NAMED else []
    return "\n".join([*lines[:_MAX_NAMED], *more])


def undecoded(view: View, path: str) -> str:
    """Says so if a file is in an older encoding, whose letters cannot be searched or shown."""
    data = sources.read(view.root, path)
    if "\ufffd" not in sources.text_of(data) or "\ufffd".encode() in data:
        return ""
    return f"{path} is not UTF-8, so its letters beyond ASCII are not indexed."


def undecoded_files(view: View) -> list[str]:
    paths = sorted(view.paths.values(), key=lambda path: (format_of(path) != "code", path))
    notes = (undecoded(view, path) for path in paths if view.may_read(path))
    return list(islice(filter(None, notes), _MAX_NAMED))


def _left_out(view: View) -> Iterator[Omission]:
    for path in view.unfit:
        with suppress(OSError):
            if (size := os.lstat(f"{view.root}/{path}").st_size) > sources.size_limit(path):
                yield Omission(path, f"it is over {sources.size_limit(path) // 10**6} MB")
            elif size:
                yield Omission(path, "it is minified, generated or binary")
    links, ignored = view.skipped()
    yield from (Omission(path, f"it is {_LINK}") for path in links)
    for folder in ignored:
        with suppress(OSError):
            inner = [f"{folder}{name}/" for name in os.listdir(f"{view.root}/{folder}")[:100]]
            for path in [folder, *inner]:
                if os.path.isdir(f"{view.root}/{path}.git") and not UNPRINTABLE.search(path):
                    yield Omission(path.rstrip("/"), f"it is {_CLONE}")


def _named(view: View, item: Omission, paths: list[str]) -> Iterator[Omission]:
    for path in paths:
        if f"/{item.path}".endswith(f"/{path.lstrip('/')}") or path.endswith(f"/{item.path}"):
            yield item
        elif (inner := path.lstrip("/")).startswith(f"{item.path}/") and _is_open(view, inner):
            yield _inside(item, inner)


def _holding(view: View, left_out: list[Omission], sought: str) -> Iterator[Omission]:
    indexed = set(view.paths.values())
    budget = _MAX_BYTES
    for item in sorted(left_out, key=lambda item: format_of(item.path) != "code"):
        real = os.path.realpath(f"{view.root}/{item.path}")
        if not is_within(real, view.root):  # it is never read, so nothing rules it out
            if os.path.isdir(real) or format_of(item.path) == "code":
                yield item._replace(reason=f"{item.reason} that leads out of the project")
            continue
        # Of what the user ignores, only the names in code are looked at.
        is_hidden = item.path not in view.unfit
        if is_hidden and not _NAME.fullmatch(sought):
            continue
        formats = ("code",) if is_hidden else ("code", "sql", "markdown", "prose", "config")
        for path in islice(_files(view.root, item.path), _MAX_FILES):
            if format_of(path) not in formats or not _is_open(view, path):
                continue
            target = os.path.realpath(f"{view.root}/{path}").removeprefix(f"{view.root}/")
            if target not in indexed and budget > 0:
                data = sources.read_saved(view.root, target, _MAX_FILE_BYTES)
                budget -= len(data)
                if _has(data, path, sought):
                    yield item if path == item.path else _inside(item, path)


def _inside(folder: Omission, path: str) -> Omission:
    return Omission(path, folder.reason.replace("it is", f"it is in {folder.path}/,", 1))


def _files(root: str, path: str) -> Iterator[str]:
    if not os.path.isdir(f"{root}/{path}"):
        yield path
    for folder, folders, names in os.walk(f"{root}/{path}"):
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        yield from (f"{folder}/{name}".removeprefix(f"{root}/") for name in names)


def _is_open(view: View, path: str) -> bool:
    """Whether it is a file of the project that the asker may read, under both of its names."""
    real = os.path.realpath(f"{view.root}/{path}")
    return (
        is_within(real, view.root)
        and os.path.isfile(real)
        and not UNPRINTABLE.search(path)
        and view.may_read(path)
        and view.may_read(real.removeprefix(f"{view.root}/"))
    )


def _has(data: bytes, path: str, sought: str) -> bool:
    """A secret's value does not count, as it would not in the index."""
    at = data.find(sought.encode())
    if at < 0 or b"\0" in data:
        return False
    near = data[max(0, at - _CONTEXT_CHARACTERS) : at + len(sought) + _CONTEXT_CHARACTERS]
    return sought in redact_file(near.decode(errors="replace"), path)
