"""A minimal MCP client, which speaks to a stdio server as Claude Code does."""

import json
import subprocess


class McpClient:
    def __init__(self, command, cwd, environment):
        self.process = subprocess.Popen(
            [str(part) for part in command],
            cwd=cwd,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._last_id = 0
        client = {"name": "test", "version": "1"}
        self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self._send({"method": "notifications/initialized"})

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.process.kill()
        self.process.__exit__(None, None, None)

    def request(self, method, **parameters):
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": parameters})
        while (reply := json.loads(self.process.stdout.readline())).get("id") != self._last_id:
            pass
        return reply["result"]

    def call(self, tool, **arguments):
        return self.request("tools/call", name=tool, arguments=arguments)

    def text(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def _send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


def ledger_server(home, project):
    """The installed server, started in `project`."""
    environment = home.environment | {"CLAUDE_PROJECT_DIR": str(project)}
    return McpClient([home.command, "mcp"], project, environment)
