"""Codex's tool calls in the users' vocabulary, and back."""

from ledger_gate.base.files import Json
from ledger_gate.clients import mcp_names, patches
from ledger_gate.clients.arguments import Arguments
from ledger_gate.clients.translation import Twin, native_call
from ledger_gate.config.tool_names import mcp_parts, mcp_tool

_SPAWN = Twin("Agent", {"message": "prompt", "agent_type": "subagent_type"})


def in_vocabulary(tool: str, given: Arguments) -> tuple[str, Json]:
    fields = given.fields
    if tool == "apply_patch":
        return patches.as_call(given.command() or "")
    if tool == "view_image":
        return "Read", {"file_path": given.text("path")}
    if tool == "write_stdin" and given.has("chars"):
        return "Bash", {"command": fields["chars"], "run_in_background": True}
    if mcp_parts(tool):
        return _mcp_name(tool, given.cwd), fields
    if tool.endswith("spawn_agent"):  # newer models put a namespace before it
        return _SPAWN.call(fields)
    return tool, fields


def spawn_input(fields: Json, prompt: str) -> Json:
    return native_call({"spawn_agent": _SPAWN}, "Agent", fields | {"prompt": prompt})[1]


def own_name(name: str) -> str:
    if parts := mcp_parts(name):
        return _prefix(parts[0]) + parts[1]
    return "exec_command" if name == "Bash" else name


def _mcp_name(tool: str, cwd: str) -> str:
    if ledgers := mcp_names.in_vocabulary(tool, (), _prefix):
        return ledgers
    from ledger_gate.clients.codex.settings import server_names

    return mcp_names.in_vocabulary(tool, server_names(cwd), _prefix) or tool


def _prefix(server: str) -> str:
    return mcp_tool(server.replace("-", "_"))
