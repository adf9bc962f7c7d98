"""Managed settings that reach the client from a server, a macOS profile or Windows.

The client chooses among its managed sources by facts that only it knows, such as its login. So
these are good for what they forbid, and must never grant anything.
"""

import os
import pwd
import subprocess
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ledger_gate.base.files import Json
from ledger_gate.clients.claude.settings import (
    SettingsFile,
    config_folder,
    managed_files,
    parse_leniently,
    read_settings,
)

_PROFILES = Path("/Library/Managed Preferences")
_PROFILE_NAME = "com.anthropic.claudecode.plist"
_WINDOWS_DRIVE = Path("/mnt/c")
_REGISTRY_SECONDS = 5
_REGISTRY_KEPT_SECONDS = 1800  # the client looks as often


def managed_sources() -> list[SettingsFile]:
    from_server = read_settings([("managed", config_folder() / "remote-settings.json")])
    return [*from_server, *_macos_profiles(), *_inherited_from_windows()]


def _macos_profiles() -> list[SettingsFile]:
    if not os.path.isdir(_PROFILES):
        return []
    import plistlib
    from xml.parsers.expat import ExpatError

    places = [_PROFILES]
    with suppress(KeyError):
        places.append(_PROFILES / pwd.getpwuid(os.getuid()).pw_name)
    found = []
    for path in (place / _PROFILE_NAME for place in places):
        with suppress(OSError, ValueError, ExpatError):
            if isinstance(content := plistlib.loads(path.read_bytes()), dict):
                found.append(SettingsFile("managed", path, content))
    return found


def _inherited_from_windows() -> list[SettingsFile]:
    """Under WSL, once a source that only an administrator can write asks for it."""
    if not os.path.isdir(_WINDOWS_DRIVE):
        return []
    folder = _WINDOWS_DRIVE / "Program Files/ClaudeCode"

    def registry(hive: str) -> SettingsFile:
        program = _WINDOWS_DRIVE / "Windows/System32/reg.exe"
        period = int(time.time() // _REGISTRY_KEPT_SECONDS)
        return SettingsFile("managed", folder / hive, _registry_value(program, hive, period))

    found = [registry("HKLM"), *managed_files(folder)]
    if not any(file.content.get("wslInheritsWindowsSettings") for file in found):
        return []
    return [*found, registry("HKCU")]


@lru_cache(maxsize=2)
def _registry_value(program: Path, hive: str, _period: int) -> Json:
    command = [str(program), "query", rf"{hive}\SOFTWARE\Policies\ClaudeCode", "/v", "Settings"]
    try:
        finished = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_REGISTRY_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return {}
    _label, brace, rest = finished.stdout.partition(b"{")
    return parse_leniently(brace + rest)
