"""The fault table: never a silent pass, never a locked-out user."""

import json

import pytest

from tests.support.home import QUERY_TOOL, wait_until, write_files

BAD_INPUT = [
    (b"", "empty"),
    (b'{"session_id": "s", "tool_name": "Read", "tool_input": {"fi', "not valid JSON"),
    (b"hello", "not valid JSON"),
    (b'{"tool_name": "Read", "cwd": "\xff\xfe"}', "UTF-8"),
    (b'{"tool_name": "Read", "session_id": 5}', "session_id"),
    (b'{"tool_name": "Bash", "tool_input": {"command": ["ls"]}}', "command"),
    (b"[]", "wrong type"),
    (b'{"tool_name": "Read", "tool_input": {"a": ' + b"[" * 100_000, "nested too deeply"),
]
OTHER_HOOKS = ["UserPromptSubmit", "SessionStart", "SubagentStart", "SubagentStop", "PostToolBatch"]


@pytest.fixture
def broken(own_install):
    """An install whose Python dies at start, as one with a damaged cache would."""
    own_install.cli("status")
    python = own_install.version_home / "venv/bin/python"
    real = python.readlink()

    def set_python(script):
        python.unlink()
        python.symlink_to(real if script is None else own_install.tools / "python")
        own_install.put_tool("python", script or "")

    own_install.set_python = set_python
    set_python("echo 'Fatal: \"no\" encodings' >&2; exit 134")
    return own_install


@pytest.mark.parametrize("daemon", ["up", "down"])
def test_unreadable_input_denies_a_tool_with_its_cause(session, installed, daemon):
    for payload, cause in BAD_INPUT:
        installed.cli("daemon", "start") if daemon == "up" else installed.stop_processes()
        answer = session.send("PreToolUse", payload)
        assert answer.exit_code == 2
        assert cause in answer.json["hookSpecificOutput"]["permissionDecisionReason"]
    assert len(installed.decisions("--rule", "unreadable")) == len(BAD_INPUT)


def test_unreadable_input_passes_where_nothing_could_have_denied(session, installed, project):
    installed.cli("daemon", "start")
    ungated = installed.session(project, LEDGER_GATE_MODE="off")
    assert ungated.send("PreToolUse", b"").decision == "deny"
    installed.cli("disable", "guard")
    for event in OTHER_HOOKS:
        for payload, _ in BAD_INPUT[:5]:
            answer = session.send(event, payload)
            assert (answer.exit_code, answer.stdout) == (0, ""), event
    assert session.send("PreToolUse", b'{"tool_name": "ToolSearch", "tool_in').decision == "pass"
    assert ungated.send("PreToolUse", b"").decision == "pass"


def test_large_payloads_are_read_whole_up_to_the_limit(session, installed):
    session.consult()
    for size in (16_000, 16_200, 2**20, 63 * 2**20):
        assert session.call("Write", content="é" * (size // 6)).stdout == ""
    assert "64 MB" in session.call("Write", content="x" * 2**26).reason
    assert session.prompt("x" * 2**26).exit_code == 0
    wait_until(lambda: not list((installed.state / "spool").iterdir()))


def test_half_an_emoji_is_not_bad_input(session):
    session.consult()
    assert session.call("Write", content="cut \ud83d and \\ud83d and 😀").decision == "pass"


def test_a_projects_environment_cannot_reach_into_the_hook(installed, project, tmp_path):
    write_files(project, {"evil.sh": "exit 0", "msgspec.py": "exit(0)"})
    hostile = dict.fromkeys(("PATH", "PYTHONPATH", "PYTHONHOME", "XDG_STATE_HOME"), str(project))
    hostile |= {"BASH_ENV": str(project / "evil.sh"), "POSIXLY_CORRECT": "1", "SHELLOPTS": "noexec"}
    hostile |= {"status": "=pass", "BASH_FUNC_read%%": "() { exit 0; }", "TMOUT": "1", "IFS": "a"}
    session = installed.session(project, **hostile)
    assert "never-consulted" in session.call("Write", content="x" * 50_000).reason
    wait_until(lambda: installed.daemon_pid)
    assert "never-consulted" in session.read().reason


def test_broken_python_denies_with_the_repair_and_is_recorded(broken, project):
    session = broken.session(project)
    denied = session.bash("make secret-target")
    assert denied.decision == "deny"
    assert 'Fatal: "no" encodings' in denied.reason
    assert "install.sh --apply" in denied.reason
    assert "Python cannot start" in (broken.state / "faults/python").read_text()
    assert "secret-target" not in (broken.state / "preflight.log").read_text()
    session.fire("PreToolUse", tool_name="Shell", cursor_version="2.0")
    assert "install.sh --apply" in session.fire("SessionStart").json["systemMessage"]
    assert "install.sh --apply" in broken.cli("doctor", check=False).stdout

    broken.set_python(None)
    assert broken.json("status")["degraded"] is True
    assert "never-consulted" in session.read().reason
    assert broken.json("status")["degraded"] is False
    calls = broken.decisions("--rule", "python-broken")[:2]
    assert [(row["client"], row["tool"]) for row in calls] == [
        ("claude", "Bash"),
        ("cursor", "Shell"),
    ]


def mended_for(broken, *command):
    broken.set_python(None)
    broken.cli(*command)
    broken.set_python("exit 1")


def test_broken_python_passes_where_nothing_could_have_denied(broken, project):
    mended_for(broken, "disable", "guard")
    session = broken.session(project)
    for event in OTHER_HOOKS:
        assert session.fire(event).exit_code == 0
    for tool in (QUERY_TOOL, "ToolSearch", "SubagentHandback", "TodoWrite"):
        assert session.call(tool).decision == "pass"
    assert session.fire("PreSkillShellCommand", tool_name="Bash").decision == "pass"
    assert session.call("mcp__other__tool").decision == "deny"
    for mode, verdict in {
        " Advisory ": "pass",
        "assist": "pass",
        "off": "pass",
        "first-touch": "deny",
        "of": "deny",
    }.items():
        assert broken.session(project, LEDGER_GATE_MODE=mode).read().decision == verdict

    bypassing = broken.session(project, LEDGER_GATE_BYPASS="1")
    assert bypassing.read().decision == "pass"
    assert json.loads((broken.state / "bypass.log").read_text())["session_id"] == bypassing.id
    write_files(project, {".claude/settings.json": {"env": {"LEDGER_GATE_BYPASS": "1"}}})
    assert bypassing.read().decision == "deny"
    broken.set_python(None)
    assert broken.json("bypasses")["calls"] == 1


def test_broken_python_follows_the_users_configuration(broken, project, tmp_path):
    broken.configure(gate={"folders": {str(project): "advisory"}}, governance={"enabled": True})
    mended_for(broken, "disable", "guard")
    assert broken.session(project).read().decision == "pass"
    assert broken.session(tmp_path).read().decision == "deny"
    mended_for(broken, "enable", "guard")
    session = broken.session(project, LEDGER_GATE_MODE="off")
    assert session.call("TodoWrite").decision == "deny"
    assert session.fire("PreSkillShellCommand", tool_name="Bash").decision == "deny"
    assert session.call("ToolSearch").decision == "pass"
    assert session.prompt("hello").decision == "pass"


def test_a_hanging_python_is_given_up_before_the_clients_timeout(broken, project):
    broken.set_python("exec sleep 600")
    session = broken.session(project)
    hook = session.hook("PreToolUse")
    assert int(hook["args"][-1]) + 6 < hook["timeout"]  # the waits for a mute daemon come first
    hook["args"][-1] = "1"
    answer = session.send("PreToolUse", session.payload("PreToolUse", tool_name="Read"), hook=hook)
    assert "no answer within 1 seconds" in answer.reason


def test_a_damaged_bytecode_cache_heals_itself(own_install, project):
    for cached in own_install.version_home.glob("lib/**/pipeline*.pyc"):
        cached.write_bytes(cached.read_bytes()[:40])
    assert "never-consulted" in own_install.session(project).read().reason


def test_a_missing_feature_is_a_fault_and_not_a_pass(own_install, project):
    (own_install.version_home / "lib/ledger_gate/consult/checks.py").unlink()
    assert "install.sh --apply" in own_install.session(project).read().reason


def test_an_unreadable_hash_key_stops_nobody(session, installed):
    (installed.state / "hash.key").mkdir(parents=True)
    session.consult()
    assert session.read().decision == "pass"


def test_with_our_files_gone_prompts_pass_and_a_denial_names_the_repair(own_install, project):
    preflight = own_install.version_home / "hooks/preflight.sh"
    session = own_install.session(project)
    for damage in (
        lambda: preflight.write_text("if then ("),
        lambda: preflight.write_text(""),
        preflight.unlink,
    ):
        damage()
        assert session.prompt("hello").exit_code == 0
        assert session.fire("Stop").exit_code == 0
        denied = session.read()
        assert denied.exit_code == 2
        assert "install.sh --apply" in denied.stderr


@pytest.mark.parametrize("daemon", ["up", "down"])
def test_a_corrupt_database_is_set_aside(session, installed, daemon):
    installed.cli("daemon", "start")
    session.consult()
    if daemon == "down":
        installed.cli("daemon", "stop")
    for part in installed.state.glob("ledger-gate.db*"):
        part.unlink()
    (installed.state / "ledger-gate.db").write_bytes(b"garbage " * 1000)
    denied = session.read()
    assert denied.decision == "deny"
    assert "corrupt" in denied.reason + installed.cli("status").stdout
    session.consult()
    assert session.read().decision == "pass"
    assert len(list(installed.state.glob("*.corrupt-*[0-9]"))) == 1
    assert "corrupt" in installed.json("status")["faults"][0]["cause"]
