"""A project's `opencode.json`."""

from ledger_gate.base.files import section
from ledger_gate.clients import jsonc
from ledger_gate.clients.opencode.settings import project_files
from ledger_gate.clients.project_settings import ProjectSettings, Server


class OpenCodeProjectSettings(ProjectSettings):
    def server(self, folder: str, name: str) -> Server | None:
        for path in reversed(project_files(folder)):
            if (entry := section(jsonc.read_leniently(path), "mcp", name)).keys() - {"enabled"}:
                return Server(entry, str(path))
        return None
