"""Nobody is deadlocked, and a subagent starts with its parent's citations."""

import pytest

from tests.support.home import QUERY_TOOL, git, write_files

pytestmark = pytest.mark.in_process


def message(session, calls=1):
    answers = [session.read("src/billing.py") for _ in range(calls)]
    session.end_message()
    return answers[-1]


def test_the_second_denial_offers_the_command_and_the_third_releases(session, installed):
    installed.configure(gate={"calls": 2})
    first, second, third = message(session, 4), message(session, 2), message(session)
    assert (first.decision, second.decision, third.decision) == ("deny", "deny", "pass")
    assert ".local/bin/ledger-gate" not in first.reason
    assert ".local/bin/ledger-gate' query billing" in second.reason
    assert "src/billing.py:1" in third.context

    renewed = [message(session) for _ in range(2)]
    assert [(each.decision, bool(each.context)) for each in renewed] == [
        ("pass", False),
        ("pass", True),
    ]
    assert len(installed.decisions("--rule", "release")) == 2

    session.consult()
    assert [session.read().decision for _ in range(3)] == ["pass", "pass", "deny"]


@pytest.mark.install
def test_two_straight_failures_give_one_budget_and_degrade(session, installed):
    installed.configure(gate={"calls": 1})

    def fail(**more):
        return session.fire("PostToolUseFailure", tool_name=QUERY_TOOL, error="index gone", **more)

    fail(is_interrupt=True)
    refused = installed.run(installed.command, "query", " ", env={"CLAUDECODE": "1"}, check=False)
    for mistake in (refused.stdout, f"Exit code 1\n{refused.stderr}{refused.stdout}"):
        session.fire("PostToolUseFailure", tool_name=QUERY_TOOL, error=mistake)
    fail()
    assert session.read().decision == "deny"
    assert "go on without it" in fail().context
    assert [session.read().decision for _ in range(2)] == ["pass", "deny"]
    assert "index gone" in installed.json("status")["faults"][0]["cause"]
    session.consult()
    assert installed.json("status")["degraded"] is False


def test_a_subagent_is_handed_the_latest_citations(session):
    session.consult()
    session.consult('Found.\n```json cited\n[{"path": "lib/x.py", "symbol": "X"}]\n```\n')
    child = session.subagent()
    context = child.fire("SubagentStart").context
    assert "lib/x.py X" in context
    assert "src/app.py" not in context
    assert child.read().decision == "pass"


def test_the_hand_off_is_silent_when_there_is_nothing_to_hand(session, installed, project):
    def is_silent(starting):
        answer = starting.fire("SubagentStart")
        return (answer.exit_code, answer.stdout) == (0, "")

    assert is_silent(session.subagent())
    session.consult(text="No match.")
    assert is_silent(session.subagent())
    session.consult()
    assert is_silent(session)
    for switch in ({"LEDGER_GATE_MODE": "off"}, {"LEDGER_GATE_BYPASS": "1"}):
        child = session.subagent()
        child.environment = switch
        assert is_silent(child)
    assert session.subagent().read().decision == "deny"


def test_a_release_searches_the_worktree_of_the_call(session, project, tmp_path):
    git(project, "worktree", "add", "-q", tmp_path / "tree")
    write_files(tmp_path / "tree", {"lonely.py": "def lonely():\n    pass\n"})
    answers = []
    for _ in range(3):
        answers.append(session.read(tmp_path / "tree/lonely.py"))
        session.end_message()
    assert f'"root": "{tmp_path}/tree"' in answers[0].reason
    assert "lonely.py:1" in answers[2].context
