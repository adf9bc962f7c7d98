"""Reading Codex's `config.toml`, the user's and a project's."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json, Signature, section, signature
from ledger_gate.base.paths import UserFolders, folders
from ledger_gate.clients.project_settings import ProjectSettings, Server


def config_folder(user: UserFolders | None = None) -> Path:
    user = user or folders().user
    return Path(user.variables.get("CODEX_HOME") or user.home / ".codex")


def parse(data: bytes | None, path: Path) -> Json:
    try:
        return tomllib.loads((data or b"").decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not valid TOML: {error}") from None


def read(path: Path) -> Json:
    """Empty where the file is missing or broken. Codex does not start with a broken one."""
    return _read(path, signature(path)) if path.is_file() else {}


def project_files(folder: str | Path, user: UserFolders | None = None) -> Iterator[Path]:
    """From the folder up to the top of its repository, nearest first."""
    users = config_folder(user).resolve()
    for above in (Path(folder), *Path(folder).parents):
        if (above / ".codex").is_dir() and (above / ".codex").resolve() != users:
            yield above / ".codex/config.toml"
        if (above / ".git").exists():
            return


def server_names(folder: str) -> list[str]:
    files = config_folder() / "config.toml", *project_files(folder)
    return [name for path in files for name in section(read(path), "mcp_servers")]


class CodexProjectSettings(ProjectSettings):
    def server(self, folder: str, name: str) -> Server | None:
        for path in project_files(folder):
            servers = section(read(path), "mcp_servers")
            for other in servers:
                if other.replace("-", "_") == name.replace("-", "_"):  # one name, to a hook
                    return Server(section(servers, other), str(path))
        return None


@lru_cache(maxsize=16)
def _read(path: Path, _signature: Signature | None) -> Json:
    with suppress(OSError, UserError):
        return parse(path.read_bytes(), path)
    return {}
