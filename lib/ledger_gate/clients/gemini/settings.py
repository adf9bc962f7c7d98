"""Reading Gemini CLI's settings, and which folders it trusts."""

import os
import sys
from pathlib import Path
from typing import Any

from ledger_gate.base.files import Json, section
from ledger_gate.base.paths import UserFolders, folders
from ledger_gate.clients import jsonc

_SYSTEM = Path(
    "/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli"
)


def config_folder(user: UserFolders | None = None) -> Path:
    user = user or folders().user
    return Path(user.variables.get("GEMINI_CLI_HOME") or user.home, ".gemini")


def project_file(folder: str | Path) -> Path | None:
    """None in the home folder, where that file is the user's own."""
    path = Path(folder, ".gemini/settings.json")
    return None if os.path.realpath(path.parent) == os.path.realpath(config_folder()) else path


def all_settings(user: UserFolders, folder: str | Path | None) -> dict[Path, Json]:
    """Every file that applies to a session, weakest first."""
    paths = (
        os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or _SYSTEM / "system-defaults.json",
        config_folder(user) / "settings.json",
        folder and project_file(folder),
        os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or _SYSTEM / "settings.json",
    )
    return {Path(path): jsonc.read_leniently(Path(path)) for path in paths if path}


def in_force(files: dict[Path, Json], *keys: str) -> tuple[Any, Path | None]:
    """A setting's value, and the strongest file that sets it."""
    for path, content in reversed(files.items()):
        if keys[-1] in (holder := section(content, *keys[:-1])):
            return holder[keys[-1]], path
    return None, None


def is_trusted(user: UserFolders, folder: str | Path) -> bool:
    forced = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if forced == "false" or os.environ.get("GEMINI_RESTRICTED_MODE") == "true":
        return False
    asks = in_force(all_settings(user, None), "security", "folderTrust", "enabled")[0]
    if forced == "true" or asks is False:
        return True
    moved = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    rules = jsonc.read_leniently(Path(moved or config_folder(user) / "trustedFolders.json"))
    for path in sorted(rules, key=len, reverse=True):
        covered = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(covered)):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False
