"""Where things live. An installed copy uses what was pinned at install, never the environment.

A project's `env` reaches hooks, so it must not be able to move the config or the state.
"""

import json
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

# Places inside a versioned home.
PINS_FILE = "install.json"
PREFLIGHT = "hooks/preflight.sh"
TEMPLATE = "settings.template.json"
# How we start Python: deaf to a project's variables and folder, and to its locale.
PYTHON_OPTIONS = ("-I", "-X", "utf8")
# The versioned home when installed, the checkout otherwise.
CODE_ROOT = Path(__file__).resolve().parents[3]
_PLACING_VARIABLES = (
    "HOME",
    "CLAUDE_CONFIG_DIR",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    "XDG_CACHE_HOME",
)


class ClientFolders(NamedTuple):
    """Places that the client and the user's shell own."""

    home: Path
    config: Path
    registry: Path  # .claude.json, which lists the user's MCP servers
    plugin_data: Path | None = None  # set when the client loads us as a plugin

    @property
    def settings(self) -> Path:
        return self.config / "settings.json"

    @property
    def hooks(self) -> Path:
        """The folder of the versioned homes."""
        return self.plugin_data or self.config / "hooks"

    @property
    def active_link(self) -> Path:
        """A link to the versioned home that is in use."""
        return self.hooks / "ledger-gate"

    @property
    def bin(self) -> Path:
        return self.home / ".local" / "bin"


class Folders(NamedTuple):
    config: Path
    state: Path
    cache: Path
    client: ClientFolders

    @property
    def command(self) -> Path:
        return self.client.bin / "ledger-gate"


class Pins(NamedTuple):
    """What the installer recorded in a versioned home."""

    version: str
    folders: Folders
    search_path: str
    repair: str
    marks_messages: bool  # whether the client reports the end of each model message

    def to_json(self) -> dict[str, object]:
        ours = {name: str(getattr(self.folders, name)) for name in ("config", "state", "cache")}
        client = {name: str(path) for name, path in self.folders.client._asdict().items() if path}
        return {"format": 1, **self._asdict(), "folders": {**ours, "client": client}}


def python_of(home: Path) -> Path:
    return home / "venv" / "bin" / "python"


def read_pins(home: Path) -> Pins | None:
    try:
        saved = json.loads((home / PINS_FILE).read_bytes())
    except FileNotFoundError:
        return None
    places = saved["folders"]
    client = ClientFolders(**{name: Path(path) for name, path in places.pop("client").items()})
    saved["folders"] = Folders(**{name: Path(path) for name, path in places.items()}, client=client)
    return Pins(*(saved[field] for field in Pins._fields))


def client_folders_from_environment() -> ClientFolders:
    home = Path.home()
    if chosen := os.environ.get("CLAUDE_CONFIG_DIR"):
        config = Path(chosen).expanduser().absolute()
        return ClientFolders(home, config, config / ".claude.json")
    return ClientFolders(home, home / ".claude", home / ".claude.json")


@cache
def _folders_for(_environment: tuple[str | None, ...]) -> Folders:
    from platformdirs.unix import Unix

    places = Unix("ledger-gate")  # on macOS too, where its own layout has one folder for two jobs
    return Folders(
        places.user_config_path,
        places.user_state_path,
        places.user_cache_path,
        client_folders_from_environment(),
    )


def folders_from_environment() -> Folders:
    return _folders_for(tuple(os.environ.get(name) for name in _PLACING_VARIABLES))


_pins = read_pins(CODE_ROOT)


def pins() -> Pins:
    return _pins or Pins(
        "source",
        folders_from_environment(),
        os.environ.get("PATH", os.defpath),
        "./install.sh --apply",
        marks_messages=True,
    )


def repin(chosen: Pins) -> None:
    """Make this process work on another install's folders, or on scratch ones."""
    global _pins
    _pins = chosen


def folders() -> Folders:
    return pins().folders


def expand_home(path: str) -> str:
    """A leading `~` is the pinned home, whatever a project has set HOME to."""
    return f"{folders().client.home}{path[1:]}" if path == "~" or path.startswith("~/") else path


def state_folder(*parts: str) -> Path:
    """The state folder or one inside it, created for its owner alone."""
    root = folders().state
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    inside = root.joinpath(*parts)
    inside.mkdir(mode=0o700, parents=True, exist_ok=True)
    return inside
