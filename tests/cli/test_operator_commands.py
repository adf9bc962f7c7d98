import json
import signal
import subprocess

import pytest

from tests.support.home import make_project, write_files

pytestmark = pytest.mark.in_process


@pytest.mark.install
def test_status_names_what_is_off_and_where_things_are(installed):
    assert "ledger-gate enable" in installed.cli("status").stdout
    report = installed.json("status")
    assert report["paths"]["config"] == str(installed.config)
    assert report["paths"]["state"] == str(installed.state)
    assert report["daemon"]["pid"] is None


def test_status_says_when_no_hook_would_run(installed, project):
    assert installed.json("status", cwd=project)["unwired"] == []
    write_files(project, {".claude/settings.json": {"disableAllHooks": True}})
    assert "sets disableAllHooks" in installed.cli("status", cwd=project / "src").stdout
    installed.settings_file.write_text("{}")
    assert "lost hooks for" in installed.cli("status").stdout
    installed.settings_file.write_text("{,}")
    assert "line 1, column 2" in installed.cli("status").stdout


@pytest.mark.install
def test_a_folder_that_cannot_be_worked_in_is_named_as_the_cause(installed, tmp_path):
    script = 'mkdir gone && cd gone && rmdir ../gone && exec "$0" status --json'
    adrift = installed.run("sh", "-c", script, installed.command, cwd=tmp_path, check=False)
    assert json.loads(adrift.stdout)["error"]["code"] == "folder-deleted"
    (latin := tmp_path / "caf\udce9").mkdir()
    refused = installed.cli("check", "--json", "ls", cwd=latin, check=False)
    assert refused.returncode == 1 and json.loads(refused.stdout)["error"]["code"] == "not-utf8"


def test_log_gives_reasons_and_filters(session, installed, tmp_path):
    session.read()
    session.consult()
    session.subagent("helper").bash("echo \x1b[2J; curl -H 'Authorization: Bearer abcdefgh123'")
    session.read()
    installed.session(make_project(tmp_path / "other")).read()
    text = installed.cli("log").stdout
    assert "never-consulted: you have not consulted" in text
    assert "call 1 of 20" in text
    assert "\x1b" not in text
    assert "abcdefgh123" not in text

    def tools(*filters):
        return [row["tool"] for row in installed.decisions(*filters)]

    assert tools("--verdict", "deny", "--session", session.id[:14]) == ["Read", "Bash"]
    assert tools("--agent", "help") == ["Bash"]
    assert tools("--repo", tmp_path / "other/src") == ["Read"]
    assert tools("--since", "2999-01-01") == []
    assert installed.json("log", "--since", "soon", check=False)["error"]["code"] == "bad-time"
    in_words = installed.cli("log", "--since", "soon", check=False)
    assert "soon" in in_words.stderr and not in_words.stdout


@pytest.mark.install
def test_log_follows(session, installed):
    session.read()
    command = [installed.command, "log", "--follow", "--json", "--verdict", "deny"]
    with subprocess.Popen(command, env=installed.environment, stdout=subprocess.PIPE) as following:
        try:
            assert json.loads(following.stdout.readline())["tool"] == "Read"
            session.bash("ls")
            assert json.loads(following.stdout.readline())["subject"] == "ls"
        finally:
            following.kill()


def test_bypasses_are_grouped(installed, project):
    assert "No call has bypassed" in installed.cli("bypasses").stdout
    session = installed.session(project, LEDGER_GATE_BYPASS="1")
    session.read()
    session.read()
    session.subagent().bash("make deploy")
    [group] = installed.json("bypasses")["groups"]
    assert group["tools"] == {"Read": 2, "Bash": 1}
    assert (group["session_id"], group["place"]) == (session.id, str(project))
    assert "Bash make deploy" in installed.cli("bypasses").stdout
    session.bash("ls")
    [group] = installed.json("bypasses")["groups"]
    assert group["examples"] == ["Bash ls", "Bash make deploy", f"2 x Read {project}/src/app.py"]
    assert group["unlisted"] == 0


@pytest.mark.install
def test_every_command_has_help(installed):
    listed = installed.cli("--help").stdout
    for command in ("status", "doctor", "log", "bypasses", "trust", "daemon", "query"):
        assert command in listed
    assert installed.cli("--version").stdout.startswith("ledger-gate 0.")


@pytest.mark.install
def test_ctrl_c_ends_the_mcp_server_while_its_input_is_open(installed, project):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [installed.command, "mcp"]
    with subprocess.Popen(command, cwd=project, env=installed.environment, **pipes) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert server.stdout.readline()
        server.send_signal(signal.SIGINT)
        assert server.wait(20) == -signal.SIGINT
