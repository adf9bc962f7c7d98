"""The MCP server that gives a run's agent its `remember` tool."""

import sys
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from governed_agents.runs import RunContext, memory
from governed_agents.runs.state import read_state
from governed_agents.runs.tool_kinds import REMEMBER_SERVER


def serve(run_dir: Path) -> None:
    run, source = RunContext(run_dir), Path(read_state(run_dir)["source"])
    server = MCPServer(REMEMBER_SERVER)

    @server.tool(structured_output=False)
    def remember(note: str) -> str:
        """Keep one short, self-contained note that would help a later run."""
        try:
            return memory.remember(run, source, note)
        except ValueError as error:
            raise ToolError(str(error)) from error

    server.run()


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
