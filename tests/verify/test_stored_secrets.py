"""What a contract leaves in the state folder holds no secret, and verification loses nothing."""

import json
import os
import sqlite3
import time
from contextlib import closing

import msgspec
import pytest

from ledger_gate.store.trust import Claim
from tests.support.home import git, wait_until, write_files

SUCCESS = '```json\n{"status": "success"}\n```'
KEY = "ghp_" + "Zq8xW3vT6yR1uE4oP7aS0dF2gH5jK9lMnBcV"
SHAPELESS = "correct horse battery staple"  # no detector could know it


@pytest.fixture
def hooks(installed, project):
    installed.configure(governance={"enabled": True})
    return installed.session(project, LEDGER_GATE_MODE="off")


def start(hooks, **contract):
    prompt = f"Work.\n```contract\n{json.dumps(contract)}\n```"
    given = {"description": "Work", "prompt": prompt}
    hooks.fire("PreToolUse", tool_name="Agent", tool_use_id="call", tool_input=given)
    worker = hooks.subagent("worker")
    worker.fire("SubagentStart")
    return worker


def holders(home):
    files = (path for path in home.state.rglob("*") if path.is_file())
    return [f for f in files if any(s.encode() in f.read_bytes() for s in (KEY, SHAPELESS))]


def test_a_contract_is_stored_masked_and_its_real_command_runs(hooks, installed, project):
    command = f"sh -c 'echo $0 | tee ../ran; exit 1' {KEY}"
    worker = start(hooks, objective=f"Deploy with {KEY}", run_tests=command, max_retries=1)
    assert holders(installed) == []
    assert KEY in installed.cli("trust", "--yes", cwd=project).stdout
    write_files(project, {"src/new.py": "x = 1\n"})
    worker.fire("SubagentStop", last_assistant_message=SUCCESS)
    assert (project.parent / "ran").read_text() == f"{KEY}\n"
    assert installed.json("agents")["history"][0]["objective"] == "Deploy with [redacted]"
    assert holders(installed) == []


def test_a_start_copies_no_ignored_file(hooks, installed, project):
    installed.cli("disable", "undo")  # whose store alone may hold them
    write_files(project, {".gitignore": ".npmrc\n", ".npmrc": SHAPELESS})
    start(hooks, required_files=["a"])
    [mark] = installed.state.glob("baselines/*")
    assert json.loads(mark.read_text())["commit"] and holders(installed) == []


def test_an_upgrade_masks_what_contracts_left_in_clear(hooks, installed, project):
    start(
        hooks,
        objective="OBJECTIVE",
        run_tests="echo OBJECTIVE",
        required_files=["a"],
        max_retries=1,
    ).fire("SubagentStop", last_assistant_message=SUCCESS)
    installed.cli("daemon", "stop")
    (pending,) = installed.state.glob("trust/pending/*")
    pending.unlink()
    claim = Claim("contract command", str(project), f"echo {KEY}")
    pending.with_stem(claim.id).write_bytes(msgspec.json.encode(claim))
    for file, table, column in (
        ("ledger-gate.db", "delegations", "state"),
        ("ledger-gate.db", "decisions", "detail"),
        ("reputation.db", "entries", "objective"),
        ("reputation.db", "entries", "evidence"),
    ):
        with closing(sqlite3.connect(installed.state / file)) as database, database:
            database.execute(
                f"UPDATE {table} SET {column} = replace({column}, 'OBJECTIVE', ?)", [KEY]
            )
    assert len(holders(installed)) == 3
    installed.install()
    assert holders(installed) == []
    assert installed.json("agents")["history"][0]["objective"] == "[redacted]"
    assert KEY in installed.cli("trust", "--list", cwd=project).stdout


def test_leftover_baselines_are_removed(hooks, installed):
    start(hooks, required_files=["notes.md"])
    installed.cli("daemon", "stop")
    (current,) = installed.state.glob("baselines/*")
    current.with_name("earlier-version.zip").write_text(KEY)
    (abandoned := current.with_stem("never-stopped")).touch()
    os.utime(abandoned, (time.time() - 2 * 86_400,) * 2)
    installed.cli("daemon", "start")
    wait_until(lambda: list(installed.state.glob("baselines/*")) == [current])


def test_a_subagents_start_and_stop_run_no_filter(hooks, project):
    write_files(project, {".gitattributes": "* filter=spy\n"})
    git(project, "config", "filter.spy.clean", f"touch {project.parent}/ran; cat")
    os.utime(project / ".git/index", (1, 1))  # every entry is now racy, so git compares content
    worker = start(hooks, required_files=["notes.md"])
    assert "notes.md" in worker.fire("SubagentStop", last_assistant_message=SUCCESS).reason
    assert not (project.parent / "ran").exists()
