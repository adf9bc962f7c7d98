"""Edits as a unified diff. No secret's value is in it."""

import difflib
import os
from collections.abc import Callable

from governed_agents.secrets import redact_file
from ledger_gate.effects.places import SECRET_PLACES, known_places
from ledger_gate.workspace import contents
from ledger_gate.workspace.store import Store
from ledger_gate.workspace.versions import Edit, Version, is_folder

_LARGEST_DIFFED = 512 * 1024
_MOST_DIFFED = 200


def diff_of(store: Store, edits: list[Edit], name_of: Callable[[str], str]) -> str:
    shown = [_diff(store, edit, name_of(edit.path)) for edit in edits[:_MOST_DIFFED]]
    if more := len(edits[_MOST_DIFFED:]):
        shown.append(f"... and {more} more files")
    return "\n".join(shown)


def _diff(store: Store, edit: Edit, name: str) -> str:
    before, after = edit.before, edit.after
    lines = [f"--- {name if before else os.devnull}", f"+++ {name if after else os.devnull}"]
    if before and after and before[:2] != after[:2]:
        lines.append(f"({before.kind} {before.mode:o} became {after.kind} {after.mode:o})")
    if (before and before.content) == (after and after.content) or not edit.has_bytes:
        return "\n".join(lines)
    if not SECRET_PLACES.isdisjoint(known_places().of(edit.path)):
        return "\n".join([*lines, "(it holds secrets, and is not shown)"])
    old, new = (_masked_lines(store, each, edit.path) for each in (before, after))
    if old is None or new is None:
        return "\n".join([*lines, "(binary, large or not saved)"])
    hunks = list(difflib.unified_diff(old, new, lineterm=""))[2:]
    return "\n".join(
        lines + (hunks or ["(only a masked secret or a line ending differs)"] * bool(old))
    )


def _masked_lines(store: Store, version: Version | None, path: str) -> list[str] | None:
    """The whole file is masked, since a hunk may not show that a line is part of a key."""
    if version is None or is_folder(version):
        return []
    size = contents.size_of(store, version.content)
    if size is None or size > _LARGEST_DIFFED:
        return None
    data = contents.load(store, version.content)
    if data is None or b"\0" in data:
        return None
    return redact_file(data.decode(errors="replace"), path).splitlines()
