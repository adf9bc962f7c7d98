"""What is kept of each call besides its verdict: its effects."""

import json

import pytest

pytestmark = pytest.mark.in_process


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
