"""Reading the client's settings files, in each scope where it looks for them."""

import json
import os
import sys
from pathlib import Path
from typing import Literal, NamedTuple

from ledger_gate.errors import UserError
from ledger_gate.files import Json, parse_json_object
from ledger_gate.paths import ClientFolders, folders

Scope = Literal["managed", "user", "project", "local"]

_MANAGED_FOLDER = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)


class SettingsFile(NamedTuple):
    scope: Scope
    path: Path
    content: Json


def read_object(path: Path) -> Json:
    """One of the client's JSON files. Missing or blank reads as empty; broken raises."""
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    return parse_object(data, path)


def parse_object(data: bytes | None, path: Path) -> Json:
    """The same for what such a file held. None stands for no file."""
    return parse_json_object(data, path) if data and data.strip() else {}


def section(content: Json, *keys: str) -> Json:
    """The object at `keys`, or an empty one where the file holds anything else."""
    for key in keys:
        value = content.get(key)
        content = value if isinstance(value, dict) else {}
    return content


def project_settings(
    project_dir: str | Path, client: ClientFolders | None = None
) -> list[SettingsFile]:
    folder = Path(project_dir, ".claude")
    found = _existing(
        [("project", folder / "settings.json"), ("local", folder / "settings.local.json")]
    )
    # A session in the home folder, or in the dotfiles that it links to, meets the user's own file.
    users = (client or folders().client).settings
    return [file for file in found if os.path.realpath(file.path) != os.path.realpath(users)]


def all_settings(project_dir: str | Path | None) -> list[SettingsFile]:
    """Every file that applies to a session, weakest first. The client ignores broken ones too."""
    managed = []
    if os.path.isdir(_MANAGED_FOLDER):
        managed.append(_MANAGED_FOLDER / "managed-settings.json")
        managed += sorted(_MANAGED_FOLDER.glob("managed-settings.d/*.json"))
    return [
        *_existing([("user", folders().client.settings)]),
        *(project_settings(project_dir) if project_dir else ()),
        *_existing([("managed", path) for path in managed]),
    ]


def project_server(project_dir: str | Path, name: str) -> tuple[Path, Json] | None:
    """The nearest .mcp.json at or above a project that defines this server, and its entry."""
    for folder in (Path(project_dir), *Path(project_dir).parents):
        for found in _existing([("project", folder / ".mcp.json")]):
            if entry := section(found.content, "mcpServers", name):
                return found.path, entry
    return None


def _existing(places: list[tuple[Scope, Path]]) -> list[SettingsFile]:
    found = []
    for scope, path in places:
        if not os.path.isfile(path):
            continue
        try:
            # As leniently as the client reads, so that nothing takes effect there and not here.
            content = json.loads(path.read_text("utf-8-sig", "replace"), parse_int=float)
        except (OSError, ValueError, RecursionError):
            continue
        if content and isinstance(content, dict):
            found.append(SettingsFile(scope, path, content))
    return found
