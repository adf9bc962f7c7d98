"""Settings under which the client does not load an MCP server that is registered."""

import json
import os
from collections.abc import Iterator, Sequence

from ledger_gate.base.files import Json, section
from ledger_gate.clients.claude.settings import SettingsFile, managed_servers
from ledger_gate.clients.wiring import Problem


def blocks(
    files: Sequence[SettingsFile], name: str, server: Json, is_plugin: bool
) -> Iterator[Problem]:
    command = [server.get("command"), *(server.get("args") or ())]
    exclusive = managed_servers()
    for file in exclusive:
        if name not in section(file.content, "mcpServers"):
            yield Problem(
                f"{file.path} lists the only servers that load, and {name} is not one",
                "Have its owner add it.",
            )
    for file in files:
        if file.is_plugin_only("mcp") and not (is_plugin or exclusive):
            yield Problem(
                f"{file.path} sets strictPluginOnlyCustomization, so {name} does not load",
                "Install ledger-gate as a plugin instead.",
            )
        if any(_matches(entry, name, command) for entry in _entries(file, "deniedMcpServers")):
            yield Problem(f"deniedMcpServers in {file.path} stops {name}", "Remove that entry.")
    if "command" in server and not exclusive:
        yield from _not_allowed(files, name, command)


def _not_allowed(
    files: Sequence[SettingsFile], name: str, command: list[object]
) -> Iterator[Problem]:
    managed = [file for file in files if file.scope == "managed"]
    if any(file.content.get("allowManagedMcpServersOnly") is True for file in managed):
        files = managed
    lists = [file for file in files if isinstance(file.content.get("allowedMcpServers"), list)]
    entries = [entry for file in lists for entry in _entries(file, "allowedMcpServers")]
    # Once the lists name any command, a name no longer admits a server that runs one.
    commands = [entry for entry in entries if "serverCommand" in entry]
    if lists and not any(_matches(entry, name, command) for entry in commands or entries):
        wanted = {"serverCommand": command} if commands or ":" in name else {"serverName": name}
        yield Problem(
            f"allowedMcpServers in {lists[-1].path} leaves out {name}, so it does not load",
            f"Add {json.dumps(wanted, ensure_ascii=False)} to that list.",
        )


def _entries(file: SettingsFile, key: str) -> list[Json]:
    listed = file.content.get(key)
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def _matches(entry: Json, name: str, command: list[object]) -> bool:
    if isinstance(words := entry.get("serverCommand"), list):
        return [os.path.expandvars(str(word)) for word in words] == command
    return entry.get("serverName") == name
