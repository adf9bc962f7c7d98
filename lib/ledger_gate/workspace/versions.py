"""What stood at a path at one time."""

import os
import stat
from typing import Literal, NamedTuple, cast

Kind = Literal["file", "link", "folder", "left-out"]
UNSAVED = "?"


class Version(NamedTuple):
    kind: Kind  # left-out: a dependency or build folder
    mode: int = 0
    # Git's id for these bytes, or else `?` and what tells this file from any other.
    content: str = ""

    @property
    def is_saved(self) -> bool:
        return not self.content.startswith(UNSAVED)

    @property
    def has_bytes(self) -> bool:
        return self.kind in ("file", "link")


class Edit(NamedTuple):
    """None stands for nothing at that path."""

    path: str
    before: Version | None
    after: Version | None
    change: int = 0

    @property
    def has_bytes(self) -> bool:
        return any(each and each.has_bytes for each in (self.before, self.after))


def encode(version: Version | None) -> str | None:
    return f"{version.kind} {version.mode:o} {version.content}" if version else None


def decode(text: str | None) -> Version | None:
    if text is None:
        return None
    kind, mode, content = text.split(" ")
    return Version(cast(Kind, kind), int(mode, 8), content)


def is_folder(version: Version | None) -> bool:
    return version is not None and version.kind == "folder"


def is_special(found: os.stat_result) -> bool:
    """A pipe, a socket or a device holds no work, and so counts as nothing."""
    return stat.S_IFMT(found.st_mode) not in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)


def stand_in(found: os.stat_result) -> str:
    """The content of a file that is not saved. A rename or a chmod leaves it the same."""
    return f"{UNSAVED}{found.st_size}:{found.st_mtime_ns}:{found.st_ino}"


def signature_of(found: os.stat_result) -> str:
    return f"{found.st_ctime_ns}:{found.st_mtime_ns}:{found.st_size}:{found.st_ino}:{found.st_mode}"


def net(edits: list[Edit]) -> list[Edit]:
    """One edit for each path, from its first version to its last, unless those are the same."""
    by_path: dict[str, Edit] = {}
    for edit in edits:
        by_path[edit.path] = edit._replace(before=by_path.get(edit.path, edit).before)
    return [edit for _, edit in sorted(by_path.items()) if edit.before != edit.after]
