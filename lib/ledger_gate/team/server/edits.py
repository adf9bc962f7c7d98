"""What an edit changed in one of the team's files, in words."""

import json
from collections.abc import Iterator
from typing import Any

from ledger_gate.base.files import Json
from ledger_gate.base.wording import shortened
from ledger_gate.config.settings import CONFIG
from ledger_gate.config.switch_table import GOVERNANCE
from ledger_gate.config.switches import CHOICES

_LONGEST_VALUE = 60


def describe(file: str, before: Json, after: Json) -> list[str]:
    """A phrase for each setting or entry that differs."""
    return [_phrase(file, *difference) for difference in _differences("", before, after)]


def _differences(place: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
    if old == new:
        return
    if isinstance(old, dict | None) and isinstance(new, dict | None):
        old, new = old or {}, new or {}
        for key in old | new:
            yield from _differences(f"{place}.{key}".lstrip("."), old.get(key), new.get(key))
    elif isinstance(old, list | None) and isinstance(new, list | None):
        old, new = _by_name(old or []), _by_name(new or [])
        if old == new and list(old) != list(new):
            yield f"the order of {place}", list(old), list(new)
        for name in old | new:
            if old.get(name) != new.get(name):
                yield f"{place} {name}", old.get(name), new.get(name)
    else:
        yield place, old, new


def _by_name(entries: list[Any]) -> dict[str, list[Any]]:
    named: dict[str, list[Any]] = {}
    for entry in entries:
        name = isinstance(entry, dict) and (entry.get("id") or entry.get("name"))
        named.setdefault(str(name or _shown(entry)), []).append(entry)
    return named


def _phrase(file: str, place: str, old: Any, new: Any) -> str:
    is_governance = (file, place) == (CONFIG.name, "governance.enabled")
    if is_governance or (file == CHOICES.name and place != "$schema"):
        switch = GOVERNANCE.name if is_governance else place
        if new:
            return f"held {switch} on for every laptop"
        return f"stopped holding {switch} on for every laptop" if old else f"left {switch} unheld"
    if new is None:
        return f"removed {place}"
    if isinstance(new, list):
        return f"{'added' if old is None else 'changed'} {place}"
    if old is None:
        return f"set {place} to {_shown(new)}"
    return f"changed {place} from {_shown(old)} to {_shown(new)}"


def _shown(value: Any) -> str:
    return shortened(json.dumps(value, ensure_ascii=False), _LONGEST_VALUE)
