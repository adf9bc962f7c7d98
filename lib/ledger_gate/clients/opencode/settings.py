"""Where OpenCode keeps its files."""

from pathlib import Path

from ledger_gate.base.paths import UserFolders, folders

_NAMES = ("opencode.json", "opencode.jsonc")


def config_folder(user: UserFolders | None = None) -> Path:
    user = user or folders().user
    return Path(user.variables.get("XDG_CONFIG_HOME") or user.home / ".config", "opencode")


def data_folder(user: UserFolders) -> Path:
    return Path(user.variables.get("XDG_DATA_HOME") or user.home / ".local/share", "opencode")


def user_files(user: UserFolders) -> list[Path]:
    return [config_folder(user) / name for name in ("config.json", *_NAMES)]


def project_files(folder: str | Path) -> list[Path]:
    """From a folder up to the top of its repository, the weakest first."""
    found: list[Path] = []
    for above in (Path(folder), *Path(folder).parents):
        if above != folders().user.home:
            found[:0] = [above / inside / name for inside in ("", ".opencode") for name in _NAMES]
        if (above / ".git").exists():
            break
    return found
