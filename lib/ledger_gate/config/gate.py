"""The `gate` section of config.json."""

import os
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated

from msgspec import Meta

from ledger_gate.base import paths
from ledger_gate.config.modes import Mode as Mode
from ledger_gate.config.section import Section
from ledger_gate.config.tool_names import GATED_TOOLS as GATED_TOOLS
from ledger_gate.config.tool_names import LEDGER_SERVER, OWN_SERVERS, mcp_tool

OWN_PREFIXES = tuple(map(mcp_tool, OWN_SERVERS))


ToolPattern = Annotated[
    str, Meta(pattern=r"^[A-Za-z0-9_.*-]+$", description="a tool's name, in which * is a wildcard")
]
ServerName = Annotated[
    str, Meta(pattern=r"^[A-Za-z0-9_-]+$", description="letters, digits, - and _")
]
FolderName = Annotated[
    str, Meta(pattern=r"^(/|~/|~$)[^\n]*$", description="a folder that starts with / or ~/")
]


class GateSettings(Section, frozen=True):
    mode: Mode = Mode.HARD
    folders: dict[FolderName, Mode] = {}  # the deepest folder around a call decides
    calls: Annotated[int, Meta(ge=1, le=1_000_000)] = 20
    minutes: Annotated[float, Meta(gt=0, le=10_080)] = 20
    tools: tuple[ToolPattern, ...] = GATED_TOOLS
    server: ServerName = LEDGER_SERVER
    brief: bool = False  # in advisory mode, give a repo map once per transcript

    @property
    def prefixes(self) -> tuple[str, ...]:
        """How the names of the ledger's tools may start, the usual way first."""
        if self.server != LEDGER_SERVER:
            return (mcp_tool(self.server),)
        return OWN_PREFIXES[::-1] if paths.folders().user.plugin_data else OWN_PREFIXES

    @property
    def query_tool(self) -> str:
        return f"{self.prefixes[0]}query_ledger"

    def covers(self, tool: str) -> bool:
        """Whether the user lists this tool. The ledger's own are always left out."""
        return not tool.startswith(self.prefixes) and _is_listed(tool, self.tools)

    def folder_modes(self) -> list[tuple[str, Mode]]:
        """The folders that have a mode of their own, deepest first."""
        modes = [
            (os.path.realpath(paths.expand_home(folder)), mode)
            for folder, mode in self.folders.items()
        ]
        return sorted(modes, key=lambda pair: -len(pair[0]))


@lru_cache(maxsize=512)
def _is_listed(tool: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(tool.lower(), each.lower()) for each in patterns)
