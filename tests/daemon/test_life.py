"""The daemon starts itself, exists once, and is never needed for a right verdict."""

import collections
import contextlib
import json
import os
import random
import signal
import socket
import sqlite3
import stat
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.home import wait_until, write_files

DAEMON = "ledger_gate.daemon"


def in_parallel(work, times):
    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(lambda _: work(), range(times)))


def test_racing_hooks_leave_one_daemon_with_none_of_their_environment(installed, project):
    session = installed.session(project, ANTHROPIC_API_KEY="secret")
    # Each hook is read until its pipes close, so returning at all shows that none is held.
    assert {answer.decision for answer in in_parallel(session.read, 20)} == {"deny"}
    wait_until(lambda: [each.pid for each in installed.processes(DAEMON)] == [installed.daemon_pid])
    daemon = psutil.Process(installed.daemon_pid)
    assert "ANTHROPIC_API_KEY" not in daemon.environ()
    assert os.getsid(daemon.pid) == daemon.pid
    session.read()
    assert installed.decisions()[-1]["via"] == "daemon"
    for private in ("daemon.endpoint", "ledger-gate.db", "."):
        assert stat.S_IMODE((installed.state / private).stat().st_mode) & 0o077 == 0


@pytest.mark.parametrize("via", ["daemon", "entrypoint"])
def test_of_64_parallel_calls_exactly_20_pass(session, installed, via):
    installed.cli("daemon", "start")
    session.consult()
    if via == "entrypoint":
        installed.cli("daemon", "stop")
        (installed.state / "daemon.lock").unlink(missing_ok=True)
        (installed.state / "daemon.lock").mkdir()  # no daemon can start
    answers = in_parallel(session.read, 64)
    assert collections.Counter(answer.decision for answer in answers) == {"pass": 20, "deny": 44}
    rows = installed.decisions("--tool", "Read")
    assert [row["via"] for row in rows] == [via] * 64


def test_killing_the_daemon_loses_no_consult_and_counts_no_call_twice(installed, project):
    installed.configure(gate={"calls": 3})
    dice, done, kills = random.Random(1), threading.Event(), []

    def kill_at_random():
        while not done.wait(dice.uniform(0, 0.03)):
            if pid := installed.daemon_pid:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                kills.append(pid)

    killer = threading.Thread(target=kill_at_random)
    killer.start()
    rounds = 0
    try:
        while len(kills) < 8:
            session = installed.session(project)
            session.consult()
            answers = [session.call("Write", content="x" * size) for size in (1, 40_000, 1, 1)]
            assert [answer.decision for answer in answers] == ["pass"] * 3 + ["deny"]
            rounds += 1
    finally:
        done.set()
        killer.join()
    assert len(installed.decisions("--tool", "Write")) == 4 * rounds


def test_a_call_that_the_daemon_decided_but_never_answered_counts_once(session, installed):
    installed.configure(gate={"calls": 2})
    installed.cli("daemon", "start")
    session.consult()
    endpoint = installed.state / "daemon.endpoint"
    port, *rest = endpoint.read_text().split()

    def swallow_the_answer(listener):
        caller, _ = listener.accept()
        with caller, socket.create_connection(("127.0.0.1", int(port))) as daemon:
            daemon.sendall(caller.recv(16))
            caller.sendall(daemon.recv(16))
            request = b""
            while request.count(0) < 8:
                request += caller.recv(65_536)
            daemon.sendall(request)
            assert daemon.recv(64).strip().startswith(b"=pass")

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        relayed = pool.submit(swallow_the_answer, listener)
        endpoint.write_text(" ".join([str(listener.getsockname()[1]), *rest]) + "\n")
        assert session.read().decision == "pass"
        relayed.result()
    assert [session.read().decision for _ in range(2)] == ["pass", "deny"]
    assert installed.decisions("--tool", "Read")[0]["via"] == "daemon"


def test_a_stopped_daemon_is_replaced_and_the_verdict_is_the_same(session, installed):
    stopped = installed.json("daemon", "start")["pid"]
    session.consult()
    os.kill(stopped, signal.SIGSTOP)
    assert session.read().decision == "pass"
    wait_until(lambda: installed.daemon_pid not in (None, stopped))
    assert [each.pid for each in installed.processes(DAEMON)] == [installed.daemon_pid]
    assert "daemon" in installed.decisions("--tool", "Read")[0]["detail"]["fault"]


@pytest.mark.parametrize("says", [b"", b"0123456789abcdef=pass 0 0\n"])
def test_a_stranger_on_the_old_port_learns_nothing_and_decides_nothing(session, installed, says):
    installed.cli("daemon", "start")
    endpoint = installed.state / "daemon.endpoint"
    port, _, *rest = endpoint.read_text().split()
    installed.stop_processes()
    # The old pid has been reused too, by this innocent process.
    endpoint.write_text(" ".join([port, str(os.getpid()), *rest]) + "\n")

    def listen(listener):
        caller, _ = listener.accept()
        with caller, contextlib.suppress(ConnectionError):
            heard.append(caller.recv(16))
            caller.sendall(says)
            heard.extend(iter(lambda: caller.recv(4096), b""))

    heard = []
    with socket.create_server(("127.0.0.1", int(port))) as listener, ThreadPoolExecutor() as pool:
        pool.submit(listen, listener)
        assert session.read().decision == "deny"
    assert heard == [rest[1].encode()]
    wait_until(lambda: installed.daemon_pid not in (None, os.getpid()))


def test_the_daemon_answers_nobody_who_lacks_its_token(installed):
    installed.cli("daemon", "start")
    port = int((installed.state / "daemon.endpoint").read_text().split()[0])
    with socket.create_connection(("127.0.0.1", port)) as caller:
        caller.sendall(b"x" * 16)
        assert caller.recv(64) == b""


def test_it_leaves_when_idle_and_when_told(installed):
    installed.cli("daemon", "start")
    assert installed.json("status")["daemon"]["pid"] == installed.daemon_pid
    installed.cli("daemon", "stop")
    assert installed.json("status")["daemon"]["pid"] is None
    installed.cli("daemon", "start")
    installed.configure(daemon={"idleMinutes": 0.001})
    wait_until(lambda: not installed.processes(DAEMON))
    assert not (installed.state / "daemon.endpoint").exists()


def test_old_state_is_pruned(installed, project):
    old, new = installed.session(project), installed.session(project)
    for session in (old, new):
        session.consult()
    installed.stop_processes()
    with sqlite3.connect(installed.state / "ledger-gate.db") as database:
        long_ago = (time.time() - 31 * 86_400, old.id)
        database.execute("UPDATE decisions SET at = ? WHERE session_id = ?", long_ago)
        database.execute("UPDATE gate_keys SET updated_at = ? WHERE session_id = ?", long_ago)
        database.commit()
        installed.cli("daemon", "start")
        wait_until(
            lambda: database.execute("SELECT session_id FROM gate_keys").fetchall() == [(new.id,)]
        )
    wait_until(lambda: not installed.decisions("--session", old.id))
    assert installed.decisions("--session", new.id)


def test_a_spooled_payload_lives_as_long_as_its_hook_whatever_the_clock_says(installed):
    ended = installed.run("sh", "-c", "echo $$").stdout.strip()
    in_use, abandoned = (installed.state / f"spool/1.0-{pid}-7" for pid in (os.getpid(), ended))
    write_files(installed.state, {in_use: "{}", abandoned: "{}"})
    os.utime(in_use, (0, 0))
    installed.cli("daemon", "start")
    wait_until(lambda: not abandoned.exists())
    installed.cli("daemon", "stop")
    assert in_use.exists()


def test_a_hook_imports_nothing_heavy(session, installed):
    heavy = {
        "typer",
        "rich",
        "mcp",
        "pydantic",
        "filelock",
        "platformdirs",
        "tree_sitter",
        "asyncio",
    }
    edit = {"tool_name": "Edit", "tool_input": {"file_path": f"{session.project}/src/app.py"}}
    analysis, claims = "ledger_gate.effects.analysis", "ledger_gate.verify.claims.message"
    python = installed.version_home / "venv/bin/python"
    session.consult()
    for hook, event, fields, needless in (
        (
            "require_ledger_consulted",
            "PreToolUse",
            {"tool_name": "Read"},
            {"ledger_gate.undo", "inspect"},
        ),
        ("require_ledger_consulted", "PreToolUse", edit, {claims}),
        ("user_prompt_submit", "UserPromptSubmit", {"prompt": "Fix it."}, {analysis, claims}),
    ):
        script = installed.version_home / f"hooks/{hook}.py"
        payload = json.dumps(session.payload(event, **fields))
        ran = installed.run(python, "-I", "-X", "importtime", script, input=payload)
        imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
        assert "msgspec" in imported
        assert imported & (heavy | needless) == set()


def test_a_process_that_cannot_be_read_does_not_keep_the_daemon_from_stopping(installed):
    pid = installed.json("daemon", "start")["pid"]
    as_on_macos = f"""
import psutil
from ledger_gate.daemon import control
def cmdline(process, read=psutil.Process.cmdline):
    if process.pid != {pid}:
        raise SystemError
    return read(process)
psutil.Process.cmdline = cmdline
control.stop()"""
    installed.run(installed.version_home / "venv/bin/python", "-Ic", as_on_macos)
    assert installed.daemon_pid is None
