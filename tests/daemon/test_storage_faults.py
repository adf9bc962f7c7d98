"""A database that is busy or cannot be written: no contract is lost, and nothing is silent."""

import contextlib
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.undo.conftest import Agent

WITH_CONTRACT = {"prompt": "Write notes.\n```contract\nrequired_files: [notes.md]\n```"}


@contextlib.contextmanager
def locked(home, file="ledger-gate.db"):
    holder = sqlite3.connect(home.state / file, timeout=30, check_same_thread=False)
    with contextlib.closing(holder):
        holder.execute("BEGIN IMMEDIATE")
        yield holder


def call_with_contract(session, seconds=20):
    hook = session.hook("PreToolUse")
    hook["args"][-1] = str(seconds)
    call = {"tool_name": "Agent", "tool_input": WITH_CONTRACT, "tool_use_id": "call-1"}
    return session.send("PreToolUse", session.payload("PreToolUse", **call), hook=hook)


@pytest.fixture
def running(installed, session):
    installed.configure(governance={"enabled": True})
    installed.cli("daemon", "start")
    session.consult()
    return installed


def test_a_lock_is_waited_for_and_the_contract_holds(running, session):
    daemon = running.daemon_pid
    with locked(running) as holder:
        threading.Timer(4.5, holder.rollback).start()  # longer than the daemon may take
        assert call_with_contract(session).decision == "pass"
    running.cli("log")
    worker = session.subagent()
    worker.fire("SubagentStart")
    assert "notes.md" in worker.fire("SubagentStop", last_assistant_message="Done.").reason
    assert (running.daemon_pid, running.json("status")["faults"]) == (daemon, [])


def test_an_undo_and_a_restore_point_wait_for_the_store(running, project):
    agent = Agent(running, project)
    agent.write("first", "x")
    with locked(running, "undo/store.db") as holder, ThreadPoolExecutor() as pool:
        threading.Timer(3.5, holder.rollback).start()  # as two hooks in a row may hold it
        undone = pool.submit(agent.undo, 1)
        agent.write("README.md", "x")
    assert (undone.result().get("removed"), agent.before.stdout) == (["first"], "")
    assert agent.undo()["restored"] == ["README.md"]


def test_a_lock_past_the_deadline_refuses_a_contract_and_is_recorded(running, session):
    with locked(running):
        refused = call_with_contract(session, seconds=6)
        assert refused.decision == "deny"
        assert "locked" in refused.reason
        assert (running.state / "faults/storage").exists()
    assert [row["verification"] for row in running.decisions("--tool", "Agent")] == [
        "contract-not-stored"
    ]
    assert running.json("status")["faults"] == []


@pytest.fixture
def small_disk(installed):
    installed.state.mkdir(parents=True)
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m,mode=700", "tmpfs", installed.state]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user may not mount a file system")
    yield installed.state
    installed.stop_processes()
    subprocess.run(["umount", "-l", installed.state], check=True)


@pytest.mark.parametrize("trouble", ["a folder", "full", "full, daemon up", "read-only"])
def test_without_storage_the_gate_passes_and_says_so(request, installed, project, trouble):
    database = installed.state / "ledger-gate.db"
    disk = None if trouble == "a folder" else request.getfixturevalue("small_disk")
    session = installed.session(project)
    installed.cli("daemon", "start")
    assert session.read().decision == "deny"
    if "daemon up" not in trouble:
        installed.cli("daemon", "stop")
        installed.stop_processes()
    if disk is None:
        database.rename(database.with_name("aside"))
        database.mkdir()
    elif trouble == "read-only":
        subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
    else:
        installed.run("sh", "-c", "cat /dev/zero >filler", cwd=disk, check=False)

    for answer in (session.call("Write", content="x" * 50_000), session.prompt("hello")):
        assert answer.decision == "pass"
        assert "cannot write" in answer.json["systemMessage"]
    assert session.bash("npm publish").decision == "ask"
    refused = call_with_contract(session)
    assert (refused.decision, "cannot write" in refused.reason) == ("deny", True)
    assert installed.json("health", check=False)["status"] == "degraded"

    if disk is None:
        assert installed.cli("log", check=False).returncode == 1
        database.rmdir()
        database.with_name("aside").rename(database)
    else:
        subprocess.run(["mount", "-o", "remount,rw,size=16m", disk], check=True)
    if trouble != "read-only":
        assert [row["gate"] for row in installed.decisions("--tool", "Write")] == ["no-storage"]
    assert session.read().decision == "deny"
    assert "storage" not in [fault["name"] for fault in installed.json("status")["faults"]]
