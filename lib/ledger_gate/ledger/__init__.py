"""The code ledger: index, search, overlay and MCP server."""
