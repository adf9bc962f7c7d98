"""The gate's modes, keys and exemptions, through the installed hooks."""

import json
import sqlite3
import time

import pytest

from tests.support.home import QUERY_TOOL, git, make_project, write_files

pytestmark = pytest.mark.in_process


def verdicts(session, calls):
    return [session.read().decision for _ in range(calls)]


def gate_rows(home):
    with sqlite3.connect(home.state / "ledger-gate.db") as database:
        return database.execute("SELECT * FROM gate_keys").fetchall()


@pytest.mark.install
def test_a_denial_holds_in_json_on_stderr_and_by_exit_code(session):
    denied = session.read("src/billing.py")
    assert denied.exit_code == 2
    assert denied.json["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert denied.reason == denied.stderr
    for part in ("never-consulted", QUERY_TOOL, '{"query": "billing"}', "ToolSearch"):
        assert part in denied.reason
    assert "ledger-gate query" not in denied.reason  # it asks for one thing


def test_twenty_calls_pass_with_one_warning_and_denials_cost_nothing(session):
    verdicts(session, 2)
    session.consult()
    answers = [session.read() for _ in range(21)]
    assert {(a.decision, a.stderr) for a in answers[:20]} == {("pass", "")}
    [warning] = [a.context for a in answers[:20] if a.stdout]
    assert warning == answers[14].context and QUERY_TOOL in warning
    assert "calls-spent" in answers[20].reason


def test_a_consult_runs_out_of_time(session, installed):
    installed.configure(gate={"minutes": 0.002})
    session.consult()
    time.sleep(0.15)
    assert "time-up" in session.read().reason


def test_each_session_and_agent_has_its_own_key(session, installed, project):
    session.consult()
    assert session.subagent().read().decision == "deny"
    assert installed.session(project).read().decision == "deny"
    assert session.read().decision == "pass"


def test_ids_are_data(session, installed):
    def with_ids(session_id, agent_id=""):
        session.id, session.agent_id = session_id, agent_id
        return session

    for ids in [("../../escape", "../x"), ("a--b", ""), ("x" * 10_000, "y" * 10_000), (None, "")]:
        assert with_ids(*ids).read().decision == "deny"
        session.consult()
        assert session.read().decision == "pass"
    assert with_ids("a", "b").read().decision == "deny"
    assert with_ids("x" * 10_001, "y" * 10_000).read().decision == "deny"
    assert "_nosid" in {row[0] for row in gate_rows(installed)}
    assert not [*installed.state.rglob("escape*"), *installed.state.parents[1].glob("escape*")]


def test_gated_and_exempt_tools(session):
    gated = "Grep Glob Bash PowerShell Monitor Edit Write MultiEdit NotebookEdit WebFetch WebSearch"
    for tool in [*gated.split(), "Agent", "Task", "Skill", "mcp__git__log", "mcp__mot-ledger2__x"]:
        assert session.call(tool).decision == "deny", tool
    for tool in ["ToolSearch", "SubagentHandback", "TodoWrite", QUERY_TOOL, "mcp__mot-ledger__x"]:
        assert session.call(tool).decision == "pass", tool


def test_only_a_query_that_succeeded_is_a_consult(session):
    session.fire("PostToolUse", tool_name="mcp__mot-ledger__orient_me", tool_response=[])
    session.fire("PostToolUse", tool_name="mcp__other__query_ledger", tool_response=[])
    session.fire("PostToolUseFailure", tool_name=QUERY_TOOL, error="boom")
    session.call(QUERY_TOOL, query="only asked")
    assert session.read().decision == "deny"
    session.consult(text="No match.")
    assert session.read().decision == "pass"


def test_the_query_command_is_exempt_and_counts_only_when_whole(session):
    def ran(command):
        session.fire("PostToolUse", tool_name="Bash", tool_input={"command": command})

    assert "whole command" in session.bash("cd src && ledger-gate query x").reason
    for command in [
        "ledger-gate query x; cat a",
        "ledger-gate query x && ls",
        "ledger-gate query x | head",
        "ledger-gate query x > a",
        "ledger-gate query x\nls",
        'ledger-gate query "$(ls)"',
        "ledger-gate query `ls`",
        "ledger-gate query 'open",
        "ledger-gate query --help",
        "./ledger-gate query x",
        "echo ledger-gate query x",
        "ledger-gate status",
    ]:
        ran(command)
        assert session.bash(command).decision == "deny", command
    whole = """ledger-gate query 'a; b | $(c)' --limit 3 "d & e\""""
    assert session.call("Bash", command=whole, run_in_background=True).decision == "deny"
    assert session.bash(whole).decision == "pass"
    assert session.read().decision == "deny"
    ran(whole)
    assert session.read().decision == "pass"


def test_first_touch_unlocks_one_repository_a_consult(installed, project, tmp_path):
    other, third = make_project(tmp_path / "other"), make_project(tmp_path / "third")
    git(project, "worktree", "add", "-q", tmp_path / "tree")
    session = installed.session(project, LEDGER_GATE_MODE=" First-Touch ")
    session.consult()
    session.consult()
    assert set(verdicts(session, 22)) == {"pass"}
    assert session.read(tmp_path / "tree/src/app.py").decision == "pass"
    assert "new-repo" in session.read(other / "src/app.py").reason
    session.consult()
    assert session.read(other / "new.py").decision == "pass"
    assert session.read(third / "src/app.py").decision == "deny"


def test_advisory_reminds_once_for_each_repository_and_key(installed, project, tmp_path):
    other = make_project(tmp_path / "other")
    session = installed.session(project, LEDGER_GATE_MODE="advisory")
    answers = [session.read(), session.read(), session.read(other), session.subagent().read()]
    assert {answer.decision for answer in answers} == {"pass"}
    assert [QUERY_TOOL in answer.context for answer in answers] == [True, False, True, True]


def test_the_reminder_stays_single_when_the_brief_comes_with_it(installed, project):
    installed.configure(gate={"mode": "advisory", "brief": True})
    session = installed.session(project)
    assert "billing.py" in session.read().context
    assert session.read().context == ""


def test_off_touches_no_gate_state(installed, project):
    session = installed.session(project, LEDGER_GATE_MODE="OFF")
    session.consult()
    session.subagent().fire("SubagentStart")
    assert session.read().stdout == ""
    assert gate_rows(installed) == []


@pytest.mark.parametrize("typo", ["of", "first_touch", "0"])
def test_an_unknown_mode_is_hard_whatever_the_default(installed, project, typo):
    installed.configure(gate={"mode": "off"})
    assert installed.session(project, LEDGER_GATE_MODE=typo).read().decision == "deny"


@pytest.mark.install
def test_switches_come_from_the_call_and_never_from_the_daemon(installed, project):
    installed.cli("daemon", "start", env={"LEDGER_GATE_MODE": "off", "LEDGER_GATE_BYPASS": "1"})
    assert installed.session(project).read().decision == "deny"
    assert installed.session(project, LEDGER_GATE_MODE="off").read().decision == "pass"
    assert installed.session(project, LEDGER_GATE_BYPASS="0").read().decision == "deny"
    assert {row["via"] for row in installed.decisions("--tool", "Read")} == {"daemon"}


def test_bypass_is_logged_in_every_mode_without_the_input(installed, project):
    for mode in ("hard", "first-touch", "advisory", "off"):
        session = installed.session(project, LEDGER_GATE_MODE=mode, LEDGER_GATE_BYPASS="1")
        assert session.bash("make release").stdout == ""
    log = (installed.state / "bypass.log").read_text()
    assert [json.loads(line)["tool"] for line in log.splitlines()] == ["Bash"] * 4
    assert "make release" not in log


def test_outside_any_project_the_gate_passes(installed, project, tmp_path):
    (tmp_path / "notes").mkdir()
    for folder in (tmp_path / "notes", installed.path):
        assert installed.session(folder).bash("ls").decision == "pass"
    assert len(installed.decisions("--rule", "no-project")) == 2
    outside = installed.session(tmp_path / "notes")
    assert '{"query": "app"}' in outside.read(project / "src/app.py").reason
    assert f'"root": "{project}"' in installed.session(tmp_path).read(project / "src/app.py").reason
    write_files(tmp_path / "notes", {"package.json": {}})
    assert outside.bash("ls").decision == "deny"


def test_tools_budget_server_and_folder_modes_are_configuration(installed, project, tmp_path):
    relaxed = make_project(tmp_path / "relaxed")
    gate = {"tools": ["Edit", "mcp__*"], "calls": 1, "server": "brain"}
    installed.configure(gate=gate | {"folders": {str(relaxed): "Off"}})
    session = installed.session(project)
    assert session.read().decision == "pass"
    session.consult()
    assert "mcp__brain__query_ledger" in session.call("Edit").reason
    session.fire("PostToolUse", tool_name="mcp__brain__query_ledger", tool_response="")
    assert [session.call("Edit").decision for _ in range(2)] == ["pass", "deny"]
    assert session.call("Edit", file_path=str(relaxed / "a.py")).decision == "pass"


def test_cursor_is_not_gated(session):
    payload = {
        "hook_event_name": "preToolUse",
        "cursor_version": "2.0",
        "conversation_id": "c1",
        "workspace_roots": [str(session.project)],
        "user_email": "someone@example.com",
        "cwd": "",
        "transcript_path": None,
        "tool_name": "Read",
        "tool_input": {"file_path": "src/app.py"},
    }
    answer = session.send("PreToolUse", b"\xef\xbb\xbf" + json.dumps(payload).encode())
    assert (answer.decision, answer.stderr) == ("pass", "")
    assert "example.com" not in json.dumps(session.home.decisions())
