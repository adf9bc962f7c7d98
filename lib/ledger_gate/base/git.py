"""Git in the environment that was pinned at install, which no project's `env` can change."""

from pathlib import Path

from governed_agents.git import Git, GitError
from ledger_gate.base.paths import folders, pins


def pinned_git() -> Git:
    places = folders()
    return Git(
        {
            "PATH": pins().search_path,
            "HOME": str(places.user.home),
            "XDG_CONFIG_HOME": str(places.config.parent),
        }
    )


def run_git(root: str | Path, *arguments: str, timeout: float = 2) -> bytes | None:
    """The command's output, or None if it failed or ran out of time."""
    try:
        return pinned_git().run(root, *arguments, timeout=timeout)
    except GitError:
        return None
