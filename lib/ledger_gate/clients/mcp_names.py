"""An MCP tool's name in the users' vocabulary, from the way that a client spells it."""

from collections.abc import Callable, Iterable

from ledger_gate.config.settings import config
from ledger_gate.config.tool_names import mcp_tool


def in_vocabulary(name: str, servers: Iterable[str], prefix_of: Callable[[str], str]) -> str | None:
    """None unless it is a tool of the ledger or of one of `servers`. The longest name fits best."""
    for server in sorted((config().gate.server, *servers), key=len, reverse=True):
        if name.startswith(prefix := prefix_of(server)):
            return mcp_tool(server, name.removeprefix(prefix))
    return None
