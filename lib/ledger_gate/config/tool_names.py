"""The tool names in the defaults of config.json. Users write one vocabulary for all clients."""

LEDGER_SERVER = "mot-ledger"  # the name under which each client knows our MCP server
# As the user's server, and as the plugin's.
OWN_SERVERS = (LEDGER_SERVER, f"plugin_ledger-gate_{LEDGER_SERVER}")
GATED_TOOLS = (
    *("Grep", "Glob", "Read", "Bash", "PowerShell", "Monitor"),
    *("Edit", "Write", "MultiEdit", "NotebookEdit"),
    *("WebFetch", "WebSearch", "Agent", "Task", "Skill", "mcp__*"),
)


def mcp_tool(server: str, tool: str = "") -> str:
    """An MCP tool's full name, or without `tool` what those of one server start with."""
    return f"mcp__{server}__{tool}"


def mcp_parts(name: str) -> tuple[str, str] | None:
    """The server and the tool of a name in the vocabulary, if it is an MCP tool's."""
    server, _, tool = name.removeprefix("mcp__").partition("__")
    return (server, tool) if name.startswith("mcp__") else None
