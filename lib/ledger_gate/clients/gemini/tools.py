"""Gemini CLI's tools in the users' vocabulary. It needs only the standard library."""

import re

from ledger_gate.base.files import Json
from ledger_gate.clients.translation import Twin, native_call
from ledger_gate.config.tool_names import mcp_parts

TWINS = {
    "run_shell_command": Twin("Bash", {"is_background": "run_in_background"}),
    "read_file": Twin("Read"),
    "read_many_files": Twin("Read", {"include": "file_path"}),
    "write_file": Twin("Write"),
    "replace": Twin("Edit"),
    "grep_search": Twin("Grep", {"dir_path": "path", "include_pattern": "glob"}),
    "glob": Twin("Glob", {"dir_path": "path"}),
    "list_directory": Twin("LS", {"dir_path": "path"}),
    "web_fetch": Twin("WebFetch", {"prompt": "url"}),  # its prompt holds the addresses
    "google_web_search": Twin("WebSearch"),
    "invoke_agent": Twin("Agent", {"agent_name": "subagent_type"}),
    "complete_task": Twin("SubagentHandback"),
    "activate_skill": Twin("Skill", {"name": "skill"}),
    "write_todos": Twin("TodoWrite"),
}


def in_vocabulary(tool: str, given: Json) -> tuple[str, Json]:
    return TWINS[tool].call(given) if tool in TWINS else (tool, given)


def native(tool: str, given: Json) -> tuple[str, Json]:
    if found := mcp_parts(tool):
        return re.sub(r"(?a)[^\w.:-]", "_", f"mcp_{found[0]}_{found[1]}"), given
    return native_call(TWINS, tool, given)
