"""A project's `.claude/settings*.json` and `.mcp.json`."""

from collections.abc import Iterator
from pathlib import Path

from ledger_gate.base.files import section
from ledger_gate.base.projects import Repos, project_or_folder
from ledger_gate.clients.claude.settings import project_settings, read_settings
from ledger_gate.clients.project_settings import ProjectSettings, Server, Variable
from ledger_gate.core.events import Event


class ClaudeProjectSettings(ProjectSettings):
    def paths(self, folder: str) -> list[str]:
        return [f"{folder}/.claude/settings{part}.json" for part in ("", ".local")]

    def variables(self, folder: str) -> Iterator[Variable]:
        for file in project_settings(folder):
            for name, value in section(file.content, "env").items():
                yield Variable(name, _as_text(value), str(file.path))

    def is_private(self, folder: str, path: str) -> bool:
        if not path.endswith("/settings.local.json"):
            return False
        listed = Repos().git(folder, "ls-files", "-z", "--", ":(icase).claude")
        if listed is None:
            return False
        # `.claude` itself is listed when it is a link or a submodule, which brings the file.
        return not {b".claude", b".claude/settings.local.json"} & set(listed.lower().split(b"\0"))

    def may_set_private_variable(self, event: Event, prefix: str) -> bool:
        names_the_file = "settings.local.json" in (event.command or event.target or "")
        # An edit can change a value without naming its variable.
        return names_the_file and ("Edit" in event.tool or prefix in str(event.tool_input))

    def server(self, folder: str, name: str) -> Server | None:
        """From the nearest .mcp.json at or above the folder that defines it."""
        for above in (Path(folder), *Path(folder).parents):
            for file in read_settings([("project", above / ".mcp.json")]):
                if entry := section(file.content, "mcpServers", name):
                    return Server(entry, str(file.path))
        return None

    def was_declined(self, folder: str, server: str) -> bool:
        files = project_settings(project_or_folder(folder))
        declined = (file.content.get("disabledMcpjsonServers") for file in files)
        return any(isinstance(names, list) and server in names for names in declined)


def _as_text(value: object) -> str:
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return "1" if value == 1 else str(value)
