"""Which client is installed, and the first version that understands each thing we write."""

import re
import shutil
import subprocess
from pathlib import Path

Version = tuple[int, ...]

NEWEST: Version = (999,)
SINCE: dict[str, Version] = {
    "SubagentStart": (2, 0, 43),
    "SubagentStop": (2, 0, 42),
    "PostToolUseFailure": (2, 1, 119),
    "alwaysLoad": (2, 1, 121),
    "args": (2, 1, 139),
    "PostToolBatch": (2, 1, 139),
    "onFailure": (2, 1, 295),
    "PreSkillShellCommand": (2, 1, 332),
}


def understands(version: Version, name: str) -> bool:
    return version >= SINCE.get(name, ())


def find_client(home: Path) -> str | None:
    return shutil.which("claude") or shutil.which("claude", path=home / ".local" / "bin")


def installed_version(home: Path) -> Version:
    """The version of the user's client. With none installed, the next one will be recent."""
    client = find_client(home)
    if client is None:
        return NEWEST
    try:
        said = subprocess.run(
            [client, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=20
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return NEWEST
    found = re.search(rb"(\d+)\.(\d+)\.(\d+)", said)
    return tuple(map(int, found.groups())) if found else NEWEST
