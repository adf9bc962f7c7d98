"""Versioned homes: building one whole, and retiring one without breaking an open session."""

import os
import re
import shutil
import time
from pathlib import Path

from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import PINS_FILE, PREFLIGHT
from ledger_gate.install import environment
from ledger_gate.install.source import source_files, version_of

_RETIRED = "retired"
_IGNORE_FILE = ".gitignore"
# A retired version's MCP server may still be running, and loads code as it needs it.
_GRACE_SECONDS = 7 * 86_400
_UNINSTALLED = (
    b"#!/bin/sh\n# ledger-gate was uninstalled. Sessions that were open still call this.\nexit 0\n"
)


def all_homes(hooks: Path) -> list[Path]:
    """Our versions. Other tools keep folders here too, and some are named like ours."""
    named = (path for path in hooks.glob("v*") if re.fullmatch(r"v[0-9a-f]{12}", path.name))
    return sorted(
        path for path in named if (path / PINS_FILE).exists() or (path / _RETIRED).exists()
    )


def matches_its_name(home: Path) -> bool:
    """A version is named by the hash of its files, so any damage or edit shows."""
    try:
        return version_of(source_files(home, home / "lib")) == home.name
    except OSError:
        return False


def build(home: Path, files: dict[str, bytes], pinned: list[str]) -> None:
    """Make `home` from `files`. It appears whole or not at all."""
    draft, damaged = (home.with_name(f".ledger-gate-{role}") for role in ("draft", "damaged"))
    try:
        for leftover in (draft, damaged):
            shutil.rmtree(leftover, ignore_errors=True)
        for name, data in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(data)
            (draft / name).chmod(0o755 if name in (PREFLIGHT, "install.sh") else 0o644)
        (draft / _IGNORE_FILE).write_text("*\n")  # many keep the client's folder in git
        environment.build(draft, all_homes(home.parent))
        pin(draft, home, pinned)
        if home.exists():
            home.rename(damaged)
        draft.rename(home)
    finally:
        for leftover in (draft, damaged):
            shutil.rmtree(leftover, ignore_errors=True)


def pin(built: Path, home: Path, pinned: list[str]) -> None:
    environment.run_module(built, "ledger_gate.install.pin", str(home), *pinned)


def retire_unused(hooks: Path, in_use: list[str]) -> None:
    """Reduce long-unused versions to their preflight, which forwards to the active one."""
    for home in all_homes(hooks):
        mark = home / _RETIRED
        if home.name in in_use:
            mark.unlink(missing_ok=True)
        elif not mark.exists():
            mark.touch()
        elif time.time() - mark.stat().st_mtime > _GRACE_SECONDS:
            _strip(home)


def uninstall_all(hooks: Path) -> None:
    for home in all_homes(hooks):
        (home / _RETIRED).touch()
        write_atomically(home / PREFLIGHT, _UNINSTALLED, 0o755)
        _strip(home)


def _strip(home: Path) -> None:
    kept = {home / _RETIRED, home / _IGNORE_FILE, home / "hooks", home / PREFLIGHT}
    for path in {*home.iterdir(), *home.glob("hooks/*")} - kept:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        else:
            os.unlink(path)
