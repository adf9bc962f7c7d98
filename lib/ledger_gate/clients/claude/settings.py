"""Reading the client's settings files, in each scope where it looks for them."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from ledger_gate.base.files import Json, section
from ledger_gate.base.paths import UserFolders, folders

Scope = Literal["managed", "user", "project", "local"]

_MANAGED_FOLDER = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)


class SettingsFile(NamedTuple):
    scope: Scope
    path: Path
    content: Json

    def permissions(self, key: str) -> list[str]:
        value = section(self.content, "permissions").get(key)
        return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []

    def is_plugin_only(self, surface: str) -> bool:
        """Whether it ignores the `hooks` or `mcp` servers that users and projects set up."""
        locked = self.content.get("strictPluginOnlyCustomization")
        is_listed = locked is True or (isinstance(locked, list) and surface in locked)
        return self.scope == "managed" and is_listed


def config_folder(user: UserFolders | None = None) -> Path:
    return (user or folders().user).host


def settings_file(user: UserFolders | None = None) -> Path:
    return config_folder(user) / "settings.json"


def servers_file(user: UserFolders) -> Path:
    """The file that lists the user's MCP servers."""
    return (user.host if "CLAUDE_CONFIG_DIR" in user.variables else user.home) / ".claude.json"


def project_settings(
    project_dir: str | Path, user: UserFolders | None = None
) -> list[SettingsFile]:
    folder = Path(project_dir, ".claude")
    found = read_settings(
        [("project", folder / "settings.json"), ("local", folder / "settings.local.json")]
    )
    # A session in the home folder, or in the dotfiles that it links to, meets the user's own file.
    users = settings_file(user)
    return [file for file in found if os.path.realpath(file.path) != os.path.realpath(users)]


def all_settings(project_dir: str | Path | None) -> list[SettingsFile]:
    """Every file that applies to a session, weakest first. The client ignores broken ones too."""
    return [
        *read_settings([("user", settings_file())]),
        *(project_settings(project_dir) if project_dir else ()),
        *managed_files(_MANAGED_FOLDER),
    ]


def managed_servers() -> list[SettingsFile]:
    """The file that, where it exists, lists the only MCP servers that load."""
    return read_settings([("managed", _MANAGED_FOLDER / "managed-mcp.json")])


def managed_files(folder: Path) -> list[SettingsFile]:
    """A folder's managed settings file, then its drop-ins."""
    if not os.path.isdir(folder):
        return []
    paths = [folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/*.json"))]
    return read_settings([("managed", path) for path in paths])


def read_settings(places: list[tuple[Scope, Path]]) -> list[SettingsFile]:
    """Those of the files that exist and set something."""
    found = []
    for scope, path in places:
        with suppress(OSError):
            if os.path.isfile(path) and (content := parse_leniently(path.read_bytes())):
                found.append(SettingsFile(scope, path, content))
    return found


def parse_leniently(data: bytes) -> Json:
    """As the client reads settings, so that nothing takes effect there and not here."""
    try:
        content = json.loads(data.decode(json.detect_encoding(data), "replace"), parse_int=float)
    except (ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}
