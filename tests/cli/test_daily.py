"""A day's commands: what was stopped, allowing it, and the report."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import typer

from ledger_gate.cli.main import GROUPS, build_app
from tests.support.home import wait_until, write_files

# These commands are only judged. Nothing runs them.
ASKED, DENIED = "terraform destroy", "rm -rf ~"
AGENTS = ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "COPILOT_CLI", "OPENCODE", "CURSOR_AGENT"]
in_process = pytest.mark.in_process


def waiting(home):
    return [stop["id"] for stop in home.json("report")["stopped"]]


def refusal(home, *arguments, **options):
    return home.json("allow", *arguments, check=False, **options)["error"]["code"]


@in_process
@pytest.mark.parametrize(("command", "stopped"), [(ASKED, "ask"), (DENIED, "deny")])
def test_once_lifts_that_call_for_one_run(installed, session, command, stopped):
    other = installed.session(session.project)
    session.consult()
    assert [session.bash(command).decision for _ in range(2)] == [stopped] * 2
    [stop] = waiting(installed)
    assert installed.json("status")["stopped"][0]["client"] == "claude"
    for _ in range(2):
        installed.cli("allow", stop, "--yes")
    assert waiting(installed) == []
    assert session.bash(f"sudo {command}").decision != "pass"
    assert "query_ledger" in other.bash(command).reason  # the gate's denial spends nothing
    assert [session.bash(command).decision for _ in range(2)] == ["pass", stopped]


def test_only_one_of_parallel_calls_gets_an_allowance(installed, session):
    session.consult()
    session.bash(ASKED)
    installed.cli("allow", *waiting(installed), "--yes")
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(session.bash, [ASKED] * 4)
    assert sorted(each.decision for each in answers) == ["ask", "ask", "ask", "pass"]


@in_process
def test_always_saves_an_exception(installed, session):
    session.consult()
    session.bash(ASKED)
    allowed = installed.json("allow", *waiting(installed), "--always", "--yes")
    assert allowed["exceptions"][0] in (installed.config / "policy.json").read_text()
    assert [session.bash(ASKED).decision for _ in range(2)] == ["pass", "pass"]
    assert session.bash(f"AWS_PROFILE=prod {ASKED}").decision == "ask"


@in_process
def test_only_a_person_allows_and_only_what_the_guard_stopped(installed, session):
    session.read()
    session.consult()
    session.read()
    session.bash(ASKED)
    gated, _, passed, stop = (row["id"] for row in installed.decisions() if row["tool"])
    for variable in AGENTS:
        assert refusal(installed, stop, "--yes", env={variable: "1"}) == "user-only"
    assert session.bash(f"env -u CLAUDECODE ledger-gate allow {stop} --yes").decision == "deny"
    assert waiting(installed) == [stop]
    assert refusal(installed, installed.decisions()[-1]["id"], "--yes") == "user-only"
    assert refusal(installed, stop) == "declined"
    assert refusal(installed, gated, "--yes") == "no-rule"
    assert refusal(installed, passed, "--yes") == "not-stopped"
    assert refusal(installed, 999, "--yes") == "no-such-call"
    assert session.bash(ASKED).decision == "ask"


@in_process
def test_the_log_shows_how_an_ask_was_answered(installed, session):
    session.consult()
    calls = [
        {"tool_name": "Bash", "tool_input": {"command": f"{ASKED} -var n={n}"}, "tool_use_id": n}
        for n in "abc"
    ]
    session.fire("PreToolUse", **calls[0])
    session.fire("PreToolUse", **calls[1])
    session.fire("PostToolUse", **calls[0], tool_response={"stdout": ""})
    session.end_message()
    session.fire("PreToolUse", **calls[2])
    asks = installed.decisions("--verdict", "ask")
    assert [row["answer"] for row in asks] == ["approved", "not-approved", "unanswered"]
    whole, cut = installed.cli("log"), installed.cli("log", "--limit", "1")
    assert "not approved" in whole.stdout
    assert "--limit" in cut.stderr and not whole.stderr
    assert waiting(installed) == [asks[2]["id"], asks[1]["id"]]


@in_process
def test_the_transcript_tells_how_an_ask_about_a_read_was_answered(installed, session, tmp_path):
    transcript = tmp_path / "transcript.jsonl"
    transcript.touch()
    rule = {"id": "reads", "tool": "Read", "decision": "defer"}
    write_files(installed.config, {"policy.json": {"blockedActions": [rule]}})
    session.consult()
    lines = []
    for n, failed, permission in (("a", False, ""), ("b", True, "accept"), ("c", True, "reject")):
        path = str(session.project / n)
        session.fire("PreToolUse", tool_name="Read", tool_input={"file_path": path}, tool_use_id=n)
        result = {"type": "tool_result", "tool_use_id": n, "is_error": failed}
        row = {
            "type": "user",
            "timestamp": "2026-01-01T00:00:00Z",
            "message": {"content": [result]},
        }
        lines.append(json.dumps(row | {"permissionDecision": {"decision": permission}}))
    for written, answers in (
        ([], ["unanswered"] * 3),
        (lines, ["approved", "approved", "not-approved"]),
    ):
        transcript.write_text("\n".join(written))
        session.fire("PostToolBatch", transcript_path=str(transcript))
        assert [row["answer"] for row in installed.decisions("--verdict", "ask")] == answers
    assert len(waiting(installed)) == 1


@in_process
def test_a_person_dismisses_a_stop_without_allowing_it(installed, session):
    session.consult()
    for command in (ASKED, DENIED, "npm publish"):
        session.bash(command)
    *others, first = waiting(installed)
    for ids, env, code in (
        ([first], {AGENTS[0]: "1"}, "user-only"),
        ([first, 999], {}, "no-such-call"),
    ):
        assert installed.json("dismiss", *ids, check=False, env=env)["error"]["code"] == code
    assert installed.json("dismiss", first) == {"dismissed": [first]}
    assert waiting(installed) == others
    installed.cli("dismiss", "--all")
    assert waiting(installed) == []
    assert session.bash(ASKED).decision == "ask"
    assert session.bash("ledger-gate dismiss --all").decision == "deny"


@in_process
def test_the_report_keeps_the_gate_apart_from_catches(installed, session):
    session.read()
    session.read()
    session.end_message()
    session.consult()
    session.bash("cat src/app.py | head")
    assert installed.json("report")["gate"]["answers_used"] == 1
    session.consult()
    session.read("src/billing.py")
    session.subagent("helper").fire("SubagentStart")  # it is handed the same answer
    installed.session(session.project, LEDGER_GATE_MODE="off").read()
    session.bash(DENIED)
    report = installed.json("report")
    assert report["gate"] == {"denials": 2, "turns": 1, "answers": 2, "answers_used": 1}
    assert report["guard"] == {"denied": 1, "asked": 0, "approved": 0, "allowed": 0, "waiting": 1}
    later = installed.json("report", "--since", "0s")
    assert not any([later["stopped"], *later["gate"].values(), *later["guard"].values()])


@in_process
def test_the_report_counts_edits_false_claims_and_restored_work(installed, session):
    file = session.project / "src/app.py"
    edit = {"tool_name": "Write", "tool_input": {"file_path": str(file), "content": "x = 1\n"}}
    command = "pytest -q --color=no tests/test_lists.py tests/test_filesize.py"
    tests = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "t"}
    session.prompt("Fix it.")
    session.consult()
    session.fire("PreToolUse", **edit, tool_use_id="e")
    file.write_text("x = 1\n")
    session.fire("PostToolUse", **edit, tool_use_id="e", tool_response={})
    session.fire("PreToolUse", **tests)
    session.fire("PostToolUseFailure", **tests, error="Exit code 1\n1 failed in 0.01s")
    session.fire("Stop", last_assistant_message="All tests pass.")
    installed.cli("undo", "--yes", cwd=session.project)
    report = installed.json("report")
    [changed] = report["changed"]
    assert (changed["files"], changed["last_check"]["result"]) == (1, "failed")
    assert report["claims"]["caught"] == 1
    assert report["restored"] == {"undos": 1, "files": 1}
    assert f"`{command[:59]}…`: failed" in installed.cli("report").stdout


def test_the_persons_command_gets_a_stopped_call_as_data(installed, session, tmp_path):
    told, planted = tmp_path / "told", tmp_path / "planted"
    script = f'{{ cat; printf %s "$LEDGER_GATE_STOP_CALL"; }} >{told}.new; mv {told}.new {told}'
    installed.configure(unattended={"onStop": script})
    command = f"{ASKED} -var \"a=$(touch {planted})\" -var 'b=`touch {planted}`'"
    session.consult()
    session.bash(command)
    wait_until(told.exists)
    line, variable = told.read_text().split("\n")
    assert (json.loads(line)["subject"], variable) == (command, f"Bash {command}")
    assert not planted.exists()


@in_process
def test_a_rule_added_after_allowing_still_stops_the_call(installed, session):
    session.consult()
    session.bash(ASKED)
    installed.cli("allow", *waiting(installed), "--yes")
    rule = {"id": "mine", "tool": "Bash", "when": "program == 'terraform'", "decision": "deny"}
    write_files(installed.config, {"policy.json": {"blockedActions": [rule | {"reason": "No."}]}})
    assert session.bash(ASKED).decision == "deny"


@in_process
def test_the_help_has_the_daily_commands_first_and_hides_only_internals(installed):
    listed = [name for names in GROUPS.values() for name in names]
    commands = set(typer.main.get_command(build_app()).commands)
    assert commands - set(listed) == {"croute", "install", "mcp"}
    shown = installed.cli("--help").stdout.partition("Every day:")[2].splitlines()
    assert [line.split()[0] for line in shown if line.startswith("  ") and line[2] != " "] == listed
