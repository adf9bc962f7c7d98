"""The one check that a promised file is really there, for contracts and deliverables alike."""

import glob
import os
from pathlib import Path
from typing import NamedTuple

from governed_agents.results import Status

_EMPTY_BY_CONVENTION = {"__init__.py", "py.typed", ".gitkeep", ".keep", ".nojekyll"}
_BLANK = b" \t\r\n\f\v\0\xef\xbb\xbf"


class FileProblem(NamedTuple):
    status: Status  # of a run whose deliverable it is
    message: str


def is_inside(path: Path, root: Path) -> bool:
    """Whether `path` ends up under `root` once `..` and links are followed."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def leaves(root: Path, pattern: str) -> bool:
    """Whether the pattern points outside `root` as it is written, whatever is on disk."""
    path = Path(os.path.normpath(root / pattern))
    return not (path.is_relative_to(root) or is_inside(path, root))


def expand(root: Path, pattern: str) -> list[Path]:
    """A name that exists as written, such as `app/[id].tsx`, is not read as a glob."""
    if os.path.lexists(root / pattern):
        return [root / pattern]
    return sorted(root / match for match in glob.glob(pattern, root_dir=root, recursive=True))


def check_file(
    root: Path, pattern: str, *, min_size: int = 0, allow_empty: bool = False
) -> FileProblem | None:
    """A glob, or a folder written with a final `/`, needs one sound file."""
    if leaves(root, pattern):
        return FileProblem(Status.BLOCKED, f"{pattern} is outside {root}")
    wanted = f"{pattern}**" if pattern.endswith("/") else pattern
    first = None
    for path in expand(root, wanted):
        is_named = path == root / wanted
        if not is_named and os.path.isdir(path):
            continue
        may_be_empty = allow_empty or (is_named and path.name in _EMPTY_BY_CONVENTION)
        if (problem := _inspect(root, path, min_size, may_be_empty)) is None:
            return None
        first = first or problem
    return first or FileProblem(Status.INCOMPLETE, f"{pattern} is missing")


def _inspect(root: Path, path: Path, min_size: int, may_be_empty: bool) -> FileProblem | None:
    name = os.path.relpath(path, root)
    if not is_inside(path, root):
        return FileProblem(Status.BLOCKED, f"{name} is a link to a place outside {root}")
    if not os.path.exists(path):
        return FileProblem(Status.INCOMPLETE, f"{name} is a link to nothing")
    if not path.is_file():
        return FileProblem(Status.FAILED, f"{name} is not a regular file")
    if may_be_empty:
        return None
    try:
        if _is_blank(path):
            return FileProblem(Status.INCOMPLETE, f"{name} is empty")
    except OSError as error:
        return FileProblem(Status.FAILED, f"{name} cannot be read: {error.strerror}")
    if (size := path.stat().st_size) < min_size:
        return FileProblem(Status.INCOMPLETE, f"{name} has {size} bytes, fewer than {min_size}")
    return None


def _is_blank(path: Path) -> bool:
    with path.open("rb") as file:
        return not any(chunk.strip(_BLANK) for chunk in iter(lambda: file.read(1 << 16), b""))
