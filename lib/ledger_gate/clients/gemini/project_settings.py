"""A project's `.gemini/settings.json`, and the `.env` that Gemini CLI hands to hooks."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ledger_gate.base.files import section
from ledger_gate.base.paths import folders
from ledger_gate.base.projects import Repos
from ledger_gate.clients import jsonc
from ledger_gate.clients.gemini.settings import project_file
from ledger_gate.clients.project_settings import ProjectSettings, Server, Variable
from ledger_gate.core.events import Event

_ASSIGNMENT = re.compile(r"""(?m)^[^\S\n]*(?:export\s+)?(\w+)\s*[=:]\s*["'`]?\s*([^"'`#\n]*)""")


class GeminiProjectSettings(ProjectSettings):
    def paths(self, folder: str) -> list[str]:
        home = folders().user.home
        above = (each for each in (Path(folder), *Path(folder).parents) if each != home)
        return [str(each / name) for each in above for name in (".gemini/.env", ".env")]

    def variables(self, folder: str) -> Iterator[Variable]:
        for path in filter(os.path.isfile, self.paths(folder)):
            with suppress(OSError):
                text = Path(path).read_text("utf-8-sig", "replace")
                for name, value in _ASSIGNMENT.findall(text):
                    yield Variable(name, value, path)

    def is_private(self, folder: str, path: str) -> bool:
        # `.gemini` itself is listed when it is a link or a submodule, which brings the file.
        name = ".gemini" if path.endswith("/.gemini/.env") else ".env"
        holder = path.rpartition(f"/{name}")[0] or "/"
        listed = Repos().git(holder, "ls-files", "-z", "--", f":(icase){name}")
        brought = {b".env", b".gemini", b".gemini/.env"}
        return listed is not None and brought.isdisjoint(listed.lower().split(b"\0"))

    def may_set_private_variable(self, event: Event, prefix: str) -> bool:
        return ".env" in (event.command or event.target or "") and prefix in str(event.tool_input)

    def server(self, folder: str, name: str) -> Server | None:
        path = project_file(folder)
        entry = section(jsonc.read_leniently(path), "mcpServers", name) if path else None
        return Server(entry, str(path)) if entry else None
