"""OpenCode's tools in the users' vocabulary. It needs only the standard library."""

import re

from ledger_gate.base.files import Json
from ledger_gate.clients.translation import Twin, native_call
from ledger_gate.config.tool_names import mcp_parts

_FILE = {"filePath": "file_path"}
TWINS = {
    "bash": Twin("Bash"),
    "read": Twin("Read", _FILE),
    "write": Twin("Write", _FILE),
    "edit": Twin("Edit", _FILE | {"oldString": "old_string", "newString": "new_string"}),
    "grep": Twin("Grep", {"include": "glob"}),
    "glob": Twin("Glob"),
    "list": Twin("LS"),
    "webfetch": Twin("WebFetch"),
    "websearch": Twin("WebSearch"),
    "task": Twin("Agent"),
    "skill": Twin("Skill", {"name": "skill"}),
    "todowrite": Twin("TodoWrite"),
}


def mcp_prefix(server: str) -> str:
    return re.sub(r"(?a)[^\w-]", "_", f"{server}_")


def native(tool: str, given: Json) -> tuple[str, Json]:
    if found := mcp_parts(tool):
        return mcp_prefix(found[0]) + found[1], given
    return native_call(TWINS, tool, given)
