"""Where things live. An installed copy uses what was pinned at install, never the environment.

A project's `env` reaches hooks, so it must not be able to move the config or the state.
"""

import json
import os
from collections.abc import Mapping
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
_IN_WHEEL = Path(__file__).resolve().parents[1] / "shipped"
# A wheel carries inside the package what a checkout keeps at its top.
SHIPPED = _IN_WHEEL if _IN_WHEEL.is_dir() else CODE_ROOT
# Whichever clients are wired, our code is kept in this folder, or where this variable says.
_HOST_FOLDER, _HOST_VARIABLE = ".claude", "CLAUDE_CONFIG_DIR"
_PLACING_VARIABLES = ("HOME", _HOST_VARIABLE, "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")


class UserFolders(NamedTuple):
    """The places that are known before our environment exists."""

    home: Path
    variables: Mapping[str, str] = {}  # those that move a client's folder, as absolute paths
    plugin_data: Path | None = None  # set when a client loads us as a plugin

    @property
    def host(self) -> Path:
        return Path(self.variables.get(_HOST_VARIABLE) or self.home / _HOST_FOLDER)

    @property
    def versions(self) -> Path:
        """The folder of the versioned homes."""
        return self.plugin_data or self.host / "hooks"

    @property
    def active_link(self) -> Path:
        """A link to the versioned home that is in use."""
        return self.versions / "ledger-gate"

    @property
    def active_home(self) -> Path:
        return self.versions / os.readlink(self.active_link)

    @property
    def bin(self) -> Path:
        return self.home / ".local" / "bin"


class Folders(NamedTuple):
    config: Path
    state: Path
    cache: Path
    user: UserFolders

    @property
    def command(self) -> Path:
        return self.user.bin / "ledger-gate"


class Pins(NamedTuple):
    """What the installer recorded in a versioned home."""

    version: str
    folders: Folders
    search_path: str
    repair: str

    def to_json(self) -> dict[str, object]:
        places = {name: str(getattr(self.folders, name)) for name in ("config", "state", "cache")}
        home, variables, plugin_data = self.folders.user
        user = {"home": str(home), "variables": variables, "plugin_data": str(plugin_data or "")}
        return {"format": 2, **self._asdict(), "folders": {**places, "user": user}}


def python_of(home: Path) -> Path:
    return home / "venv" / "bin" / "python"


def read_pins(home: Path) -> Pins | None:
    try:
        saved = json.loads((home / PINS_FILE).read_bytes())
    except FileNotFoundError:
        return None
    places = saved["folders"]
    if saved["format"] == 1:
        user = places["client"]
        was_moved = os.path.dirname(user["registry"]) == user["config"]
        user["variables"] = {_HOST_VARIABLE: user["config"]} if was_moved else {}
    else:
        user = places["user"]
    plugin_data = Path(user["plugin_data"]) if user.get("plugin_data") else None
    pinned = Folders(
        Path(places["config"]),
        Path(places["state"]),
        Path(places["cache"]),
        UserFolders(Path(user["home"]), user["variables"], plugin_data),
    )
    return Pins(saved["version"], pinned, saved["search_path"], saved["repair"])


def user_folders_from_environment(*variables: str) -> UserFolders:
    """With those of `variables`, each of which names a client's folder, that are set."""
    names = filter(os.environ.get, (_HOST_VARIABLE, *variables))
    moved = {name: str(Path(os.environ[name]).expanduser().absolute()) for name in names}
    return UserFolders(Path.home(), moved)


@cache
def _folders_for(_environment: tuple[str | None, ...]) -> Folders:
    from platformdirs.unix import Unix

    places = Unix("ledger-gate")  # on macOS too, where its own layout has one folder for two jobs
    return Folders(
        places.user_config_path,
        places.user_state_path,
        places.user_cache_path,
        user_folders_from_environment(),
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
    )


def repin(chosen: Pins) -> None:
    """Make this process work on another install's folders, or on scratch ones."""
    global _pins
    _pins = chosen


def folders() -> Folders:
    return pins().folders


def expand_home(path: str) -> str:
    """A leading `~` is the pinned home, whatever a project has set HOME to."""
    return f"{folders().user.home}{path[1:]}" if path == "~" or path.startswith("~/") else path


def state_folder(*parts: str) -> Path:
    """The state folder or one inside it, created for its owner alone."""
    root = folders().state
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    inside = root.joinpath(*parts)
    inside.mkdir(mode=0o700, parents=True, exist_ok=True)
    return inside
