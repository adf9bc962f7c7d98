"""Asking git about a repository without running any program that the repository configures."""

import os
import subprocess
from pathlib import Path

from ledger_gate.paths import folders, pins

_INERT = {"core.fsmonitor": "false", "core.hooksPath": os.devnull, "log.showSignature": "false"}
# These compare file contents, and so would run the repository's clean filters.
_READS_CONTENT = frozenset({"status", "diff", "diff-files", "diff-index", "--modified", "-m"})


def run_git(root: str | Path, *arguments: str, timeout: float = 2) -> bytes | None:
    """Output of a read-only git command, or None if it failed or ran out of time.

    With `status` or `diff`, pass `--ignore-submodules`: a submodule has filters of its own.
    With `diff`, `log -p` or `show`, pass `--no-ext-diff --no-textconv`.
    """
    settings = dict(_INERT)
    if _READS_CONTENT.intersection(arguments):
        listed = _run(root, ("config", "--list", "--name-only", "-z"), settings, timeout)
        if listed is None:
            return None
        for key in os.fsdecode(listed).split("\0"):
            if key.startswith("filter."):
                settings[key] = "false" if key.endswith(".required") else ""
    return _run(root, arguments, settings, timeout)


def _run(
    root: str | Path, arguments: tuple[str, ...], settings: dict[str, str], timeout: float
) -> bytes | None:
    places = folders()
    environment = {
        "PATH": pins().search_path,
        "HOME": str(places.client.home),
        "XDG_CONFIG_HOME": str(places.config.parent),
        "LC_ALL": "C",
        "GIT_OPTIONAL_LOCKS": "0",
        # A partial clone would otherwise fetch through the repository's own transport command.
        "GIT_ALLOW_PROTOCOL": "",
        "GIT_CONFIG_COUNT": str(len(settings)),
    }
    for number, (key, value) in enumerate(settings.items()):
        environment[f"GIT_CONFIG_KEY_{number}"] = key
        environment[f"GIT_CONFIG_VALUE_{number}"] = value
    try:
        return subprocess.run(
            ["git", "-C", str(root), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=timeout,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None
