"""The names of tools, as callers of this library and a run's config write them."""

REMEMBER_SERVER = "run-memory"
REMEMBER_TOOL = f"mcp__{REMEMBER_SERVER}__remember"

_TOOLS = {
    "read": ("Read", "Glob", "Grep", "LS", "NotebookRead"),
    "write": ("Write", "Edit", "MultiEdit", "NotebookEdit"),
    "delete": ("Delete",),
    "filesystem": ("filesystem",),
    "shell": ("Bash", "PowerShell", "Monitor", "Shell"),
    "web": ("WebFetch", "WebSearch", "web"),
    "subagents": ("Agent", "Task"),
    "memory": (REMEMBER_TOOL, "remember", "memory"),
    "bookkeeping": (
        *("ToolSearch", "SubagentHandback", "TodoWrite"),
        *("TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput", "TaskStop"),
    ),
}
_KINDS = {name.lower(): kind for kind, names in _TOOLS.items() for name in names}


def kind_of(tool_name: str) -> str | None:
    return _KINDS.get(tool_name.lower())
