"""The guard's cases get one verdict, whichever client sends them."""

import json

import pytest

from ledger_gate.clients import registry
from ledger_gate.core.events import Kind
from tests.guard.scenes import TABLES, cases, make_busy_project

CLIENTS = [client.name for client in registry.every()]
# Each client's own tool and field for a command, a read and a write.
TOOLS = {
    "claude": (("Bash", "command"), ("Read", "file_path"), ("Write", "file_path")),
    "codex": (("Bash", "command"), None, ("apply_patch", "command")),
    "copilot": (("Bash", "command"), ("Read", "path"), ("Write", "path")),
    "cursor": (("Shell", "command"), ("Read", "file_path"), ("Write", "file_path")),
    "gemini": (
        ("run_shell_command", "command"),
        ("read_file", "file_path"),
        ("write_file", "file_path"),
    ),
    "opencode": (("bash", "command"), ("read", "filePath"), ("write", "filePath")),
}
SHELL, READ, WRITE = range(3)
COMMANDS = [case[1:] for table in TABLES for case in cases(table) if case[0] == "Bash"]
FILES = [
    (READ, ".env", "ask"),
    (READ, "README.md", "pass"),
    (WRITE, "~/.local/state/ledger-gate/x", "deny"),
    (WRITE, ".gemini/settings.json", "ask"),
    (WRITE, "new.py", "pass"),
]


def payload(client, kind, text, cwd):
    tool, field = TOOLS[client][kind]
    if tool == "apply_patch":
        text = f"*** Begin Patch\n*** Add File: {text}\n+x\n*** End Patch"
    event = {"gemini": "BeforeTool", "cursor": "preToolUse"}.get(client, "PreToolUse")
    common = {"hook_event_name": event, "session_id": "s", "cwd": str(cwd)}
    return common | {"tool_name": tool, "tool_input": {field: text}}


def as_understood(client, answer):
    if client == "gemini":  # JSON outweighs the exit code, and only its own keys count
        return answer.json.get("decision", "pass")
    return answer.json.get("permissionDecision", answer.decision)


@pytest.mark.parametrize("client", CLIENTS)
def test_every_command_reaches_the_guard_as_it_does_from_claude_code(client):
    def seen(sender, command):
        sent = json.dumps(payload(sender, SHELL, command, "/r")).encode()
        event = registry.get(sender).parse(sent, (Kind.BEFORE_TOOL,))
        return event.action, event.cwd, event.target, event.tool_input

    for command, _ in COMMANDS:
        assert seen(client, command) == seen("claude", command)


@pytest.mark.in_process
@pytest.mark.parametrize("client", CLIENTS)
def test_each_client_is_given_the_verdict_in_its_own_dialect(client, installed, tmp_path):
    project = make_busy_project(tmp_path / "project")
    variables = installed.environment | {"LEDGER_GATE_MODE": "off"}
    sample = [(SHELL, *case) for case in COMMANDS[:: len(COMMANDS) // 40]]
    for kind, text, expected in (case for case in sample + FILES if TOOLS[client][case[0]]):
        hook = {"args": [f"require_ledger_consulted@{client}"]}
        answer = installed.run_hook(hook, payload(client, kind, text, project), variables, project)
        if expected == "ask" and not registry.get(client).can_ask:
            expected = "deny"
        assert as_understood(client, answer) == expected, text
