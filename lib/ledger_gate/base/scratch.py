"""Temp folders, whose loose files are nobody's work."""

import os
from functools import cache

from ledger_gate.base.paths import folders
from ledger_gate.base.projects import find_project, is_within


@cache
def temp_folders() -> frozenset[str]:
    usual = ("/tmp", "/var/tmp", "/private/tmp", "/dev/shm", "/var/folders")
    return frozenset({*usual, *map(os.path.realpath, usual)})


def is_scratch(path: str) -> bool:
    """A home or a project may be in a temp folder too, and so may have been a folder now gone."""
    return (
        any(is_within(path, folder) for folder in temp_folders())
        and not is_within(path, os.path.realpath(folders().user.home))
        and os.path.isdir(os.path.dirname(path))
        and find_project(path) is None
    )
