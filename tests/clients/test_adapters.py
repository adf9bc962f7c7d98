"""What each adapter makes of its client's payloads."""

import json
import sys

import pytest

from ledger_gate.clients import registry
from ledger_gate.core.actions import Mcp, ReadFiles, Shell, Unknown, WriteFiles
from ledger_gate.core.events import Kind
from tests.support.home import CHECKOUT

CLAUDE = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/r"}
CURSOR = {
    "hook_event_name": "preToolUse",
    "conversation_id": "s",
    "workspace_roots": ["/r"],
    "cursor_version": "2.0",
}


def parse(payload, kind=Kind.BEFORE_TOOL):
    return registry.parse(json.dumps(payload).encode(), (kind,))


@pytest.mark.parametrize(
    ("sender", "tool", "given", "action"),
    [
        (CURSOR, "Shell", {"command": "ls"}, Shell("ls")),
        (CURSOR, "Delete", {"file_path": "a"}, WriteFiles((), ("/r/a",))),
        (
            CURSOR,
            "MCP:run_shell",
            {"cmd": "ls"},
            Mcp("", "run_shell", {"cmd": "ls"}, "", Shell("ls")),
        ),
        (CLAUDE, "Bash", {"command": "ls", "cursor_version": "2.0"}, Shell("ls")),
        (CLAUDE, "Terminal", {"command": "ls"}, Unknown(Shell("ls"))),
        (CLAUDE, "Workflow", {"scriptPath": ".env"}, Unknown(ReadFiles(("/r/.env",)))),
        (CLAUDE, "Workflow", {"name": "review"}, Unknown()),
    ],
)
def test_a_call_becomes_an_action_of_the_client_that_sent_it(sender, tool, given, action):
    event = parse(sender | {"tool_name": tool, "tool_input": given})
    assert (event.action, event.session_id) == (action, "s")
    assert event.client == ("cursor" if sender is CURSOR else "claude")


@pytest.mark.parametrize(
    ("prompt", "source", "is_typed"),
    [
        ("Fix the <teammate-message> parser", None, True),
        ("Fix it", "user", True),
        ("Fix it", "sdk", True),
        ("Check the deploy", "schedule_wakeup", False),
        ("Check the deploy", "loop_wakeup", False),
        ('<teammate-message teammate_id="a">Done</teammate-message>', None, False),
        ('<cross-session-message from="a">\nDone\n</cross-session-message>', None, False),
        ("<task-notification>", None, False),
    ],
)
def test_prompts_that_no_person_typed_are_told_apart(prompt, source, is_typed):
    assert parse({"prompt": prompt, "source": source}, Kind.PROMPT).typed_by_person is is_typed


def test_a_hook_can_name_its_client(installed, project):
    preflight = installed.version_home / "hooks/preflight.sh"
    call = {"cwd": str(project), "tool_name": "Read", "tool_input": {"file_path": "a"}}
    for command in ("stop", "start"):
        installed.cli("daemon", command)
        hook = "require_ledger_consulted@cursor"
        installed.run("bash", preflight, hook, input=json.dumps(call))
    reads = [row for row in installed.decisions() if row["tool"] == "Read"]
    assert [row["client"] for row in reads] == ["cursor", "cursor"]


def test_the_installer_needs_only_the_standard_library(empty_home):
    program = "from ledger_gate.install.command import main; main([])"
    lib = {"PYTHONPATH": str(CHECKOUT / "lib")}
    assert "Would build" in empty_home.run(sys.executable, "-S", "-c", program, env=lib).stdout
