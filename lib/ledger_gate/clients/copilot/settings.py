"""Where Copilot CLI keeps its settings and finds MCP servers."""

from pathlib import Path

from ledger_gate.base.files import section
from ledger_gate.base.paths import UserFolders, folders
from ledger_gate.base.projects import project_or_folder
from ledger_gate.clients.claude.settings import read_settings
from ledger_gate.clients.project_settings import ProjectSettings, Server


def config_folder(user: UserFolders | None = None) -> Path:
    user = user or folders().user
    return Path(user.variables.get("COPILOT_HOME") or user.home / ".copilot")


def server_names(folder: str) -> list[str]:
    return list(_servers(config_folder() / "mcp-config.json", *_project_files(folder)))


class CopilotProjectSettings(ProjectSettings):
    def server(self, folder: str, name: str) -> Server | None:
        return _servers(*_project_files(folder)).get(name)


def _project_files(folder: str) -> list[Path]:
    places = dict.fromkeys((project_or_folder(folder), folder))
    return [Path(place, name) for place in places for name in (".github/mcp.json", ".mcp.json")]


def _servers(*paths: Path) -> dict[str, Server]:
    """Of two with one name, the later counts."""
    return {
        name: Server(section(file.content, "mcpServers", name), str(file.path))
        for file in read_settings([("project", path) for path in paths])
        for name in section(file.content, "mcpServers")
    }
