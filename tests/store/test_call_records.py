"""What is kept of each call besides its verdict: its effects, and how it ended."""

import contextlib
import json

import pytest

from ledger_gate.store import endings
from ledger_gate.store.sqlite import SqliteDatabase

pytestmark = pytest.mark.in_process

ENDINGS = {
    "passed": ("Bash", {}, {"tool_response": {"stdout": "ok"}}, (0, False, False)),
    "failed": ("Bash", {}, {"error": "Exit code 3\nno"}, (3, False, False)),
    "powershell": ("PowerShell", {}, {"error": "Exit code 1"}, (1, False, False)),
    "interrupted": ("Bash", {}, {"error": "Stopped", "is_interrupt": True}, (None, True, False)),
    "detached": ("Bash", {"run_in_background": True}, {"tool_response": {}}, (None, False, True)),
    "moved": ("Bash", {}, {"tool_response": {"backgroundTaskId": "b1"}}, (None, False, True)),
    "monitor": ("Monitor", {}, {"tool_response": {}}, (None, False, True)),
}


def test_each_shell_call_gets_its_ending_and_stays_one_decision(session, installed):
    installed.configure(gate={"mode": "off"})
    for name, (tool, options, result, _) in ENDINGS.items():
        call = {"tool_name": tool, "tool_use_id": name, "tool_input": {"command": "ls", **options}}
        session.fire("PreToolUse", **call)
        for _ in range(2):  # as when the daemon dies before it answers
            session.fire(
                "PostToolUseFailure" if "error" in result else "PostToolUse", **call, **result
            )
    with contextlib.closing(SqliteDatabase(str(installed.state / "ledger-gate.db"))) as database:
        found = endings.of_session(database, session.id)
    assert {
        name: (each.exit_code, each.interrupted, each.in_background) for name, each in found.items()
    } == {name: case[3] for name, case in ENDINGS.items()}
    assert [row["tool_use_id"] for row in installed.decisions() if row["tool"]] == list(ENDINGS)


def test_effects_are_recorded_even_with_the_guard_off(session, installed):
    installed.cli("disable")
    session.consult()
    session.bash("echo x > notes.txt && rm src/app.py")
    effects = installed.decisions()[-1]["detail"]["effects"]
    assert effects["written"] == [str(session.project / "notes.txt")]
    assert effects["deleted"] == [str(session.project / "src/app.py")]


def test_a_question_is_a_denial_in_a_client_that_cannot_ask(session, installed):
    rule = {"id": "deploys", "tool": "Bash", "decision": "ask", "reason": "A person deploys."}
    session.consult()
    (installed.config / "policy.json").write_text(json.dumps({"blockedActions": [rule]}))
    assert session.bash("ls").decision == "ask"
    call = {"tool_name": "Shell", "tool_input": {"command": "ls"}, "cursor_version": "2.0"}
    assert session.fire("PreToolUse", **call).decision == "deny"
    assert [(row["rule"], row["verdict"]) for row in installed.decisions()[-2:]] == [
        ("deploys", "ask"),
        ("deploys", "deny"),
    ]
