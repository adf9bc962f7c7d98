"""Copilot CLI's tool calls in the users' vocabulary, and back."""

from ledger_gate.base.files import Json
from ledger_gate.clients import mcp_names, patches
from ledger_gate.clients.arguments import Arguments
from ledger_gate.clients.claude import tools
from ledger_gate.clients.translation import Twin, native_call
from ledger_gate.config.tool_names import mcp_parts, mcp_tool
from ledger_gate.core.actions import Action, ReadFiles

# Hooks are mostly given the second name already. Transcripts hold the first.
_NAMES = {
    "bash": "Bash",
    "powershell": "PowerShell",
    "view": "Read",
    "create": "Write",
    "edit": "Edit",
    "apply_patch": "Edit",
    "grep": "Grep",
    "rg": "Grep",
    "glob": "Glob",
    "task": "Agent",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    "skill": "Skill",
}
_PATH = {"path": "file_path"}
_TWINS = {
    twin.name: twin
    for twin in (
        Twin("Read", _PATH),
        Twin("Write", _PATH | {"file_text": "content"}),
        Twin("Edit", _PATH | {"old_str": "old_string", "new_str": "new_string"}),
        Twin("Grep", {"paths": "path"}),
        Twin("Glob", {"paths": "path"}),
        Twin("Agent", {"agent_type": "subagent_type"}),
    )
}


def in_vocabulary(tool: str, fields: Json | str, cwd: str) -> tuple[str, Json]:
    tool = _NAMES.get(tool, tool)
    if isinstance(fields, str):
        fields = {"input": fields}
    if tool == "Edit" and isinstance(patch := fields.get("input") or fields.get("patch"), str):
        return patches.as_call(patch)
    if tool == "write_bash":  # typed into a command that is running
        typed = str(fields.get("input")).replace("{enter}", "\n")
        return "Bash", {"command": typed, "run_in_background": True}
    if tool == "Bash" and (fields.get("mode") == "async" or fields.get("detach")):
        return tool, fields | {"run_in_background": True}
    if twin := _TWINS.get(tool):
        return twin.call(fields)
    return _mcp_name(tool, cwd) if "-" in tool else tool, fields


def action_of(tool: str, given: Arguments, server_source: str = "") -> Action:
    if tool == "Grep" and len(paths := given.paths("path")) > 1:
        return ReadFiles(paths)  # a search has room for one folder
    return tools.action_of(tool, given, server_source)


def task_input(fields: Json, prompt: str) -> Json:
    return native_call(_TWINS, "Agent", fields | {"prompt": prompt})[1]


def own_name(name: str) -> str:
    return "-".join(mcp_parts(name) or ()) or ("bash" if name == "Bash" else name)


def _mcp_name(tool: str, cwd: str) -> str:
    """A hyphen joins the server and the tool, and either name may hold more."""
    from ledger_gate.clients.copilot.settings import server_names

    server, _, name = tool.rpartition("-")
    return mcp_names.in_vocabulary(tool, server_names(cwd), "{}-".format) or mcp_tool(server, name)
