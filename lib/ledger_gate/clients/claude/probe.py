"""Asking the client itself whether it would run hooks under a user's settings.

One value of the wrong type makes it drop every hook of the file in silence, and only the client
knows all the types. It starts in a scratch home, on a copy that runs none of the user's programs.
"""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from ledger_gate.base.files import Json, format_json, section

OLDEST = "2.1.358"  # the version that the tests run
_FIRED_AT_START = ("Setup", "SessionStart", "SessionEnd", "InstructionsLoaded", "ConfigChange")
_RUNS_A_PROGRAM = r".*(Helper|Refresh|Export)"
_FETCHES = ("enabledPlugins", "extraKnownMarketplaces")


def find_client(home: Path) -> str | None:
    return shutil.which("claude") or shutil.which("claude", path=home / ".local" / "bin")


def outdated_version(client: str) -> str | None:
    """The client's version, if it says one and that is older than ours."""
    with tempfile.TemporaryDirectory() as scratch:
        found = re.search(r"\d+\.\d+\.\d+", _start(client, "--version", Path(scratch)))
    return found[0] if found and _numbers(found[0]) < _numbers(OLDEST) else None


def _numbers(version: str) -> list[int]:
    return list(map(int, version.split(".")))


def why_hooks_are_dropped(client: str, settings: Json) -> str | None:
    """The client's complaint, or None if hooks run, or if this client cannot be asked."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if _runs_a_hook(client, _harmless(settings), scratch / "theirs"):
            return None
        if not _runs_a_hook(client, {}, scratch / "control"):
            return None
        said = _start(client, "doctor", scratch / "theirs")
    complaints = re.findall(r"settings\.json \W (.+)", said)
    return "; ".join(complaints) or "it gives no reason; look at `env` first"


def _harmless(settings: Json) -> Json:
    copy = dict(settings)
    for key, value in settings.items():
        if isinstance(value, str) and re.fullmatch(_RUNS_A_PROGRAM, key):
            del copy[key]
        elif isinstance(value, dict) and key in _FETCHES:
            copy[key] = {}
    events = section(settings, "hooks")
    copy["hooks"] = {event: events[event] for event in events if event not in _FIRED_AT_START}
    return copy


def _runs_a_hook(client: str, settings: Json, home: Path) -> bool:
    mark = home / "ran"
    hook = {"type": "command", "command": f": >{shlex.quote(str(mark))}"}
    hooks = section(settings, "hooks") | {"SessionStart": [{"hooks": [hook]}]}
    (home / ".claude").mkdir(parents=True)
    (home / ".claude/settings.json").write_bytes(format_json(settings | {"hooks": hooks}))
    _start(client, "--init-only", home)
    return mark.exists()


def _start(client: str, argument: str, home: Path) -> str:
    environment = {
        "HOME": str(home),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "PATH": os.environ.get("PATH", os.defpath),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            [client, argument],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=home,
            env=environment,
            timeout=20,
            encoding="utf-8",
            errors="replace",
        ).stdout
    return ""
