"""The switches, allowances, seen runs and installer's records of `v2/`, which is frozen too."""

import contextlib
import shutil
import sqlite3
import time
from pathlib import Path

import pytest

from governed_agents.seen_runs import SeenRuns
from ledger_gate.base import paths
from ledger_gate.clients.receipt import read_receipt
from tests.formats.test_formats import restore

pytestmark = pytest.mark.in_process

V2 = Path(__file__).with_name("v2")


def test_switches_and_allowances_still_hold(installed, session):
    shutil.copytree(V2 / "config", installed.config, dirs_exist_ok=True)
    shutil.copytree(V2 / "state", installed.state, dirs_exist_ok=True)
    restore(V2 / "journal.sql", journal := installed.state / "ledger-gate.db")
    with contextlib.closing(sqlite3.connect(journal)) as database, database:
        database.execute("UPDATE stops SET allowed_at = ?", [time.time()])  # once lasts a day
    status = installed.json("status")
    assert (status["undo"]["enabled"], status["guard"]["enabled"]) == (False, True)

    def decide(command):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return session.fire("PreToolUse", cwd="/tmp/sample/notes", **call).decision

    assert [decide("terraform destroy") for _ in range(2)] == ["pass", "pass"]
    assert [decide("kubectl delete namespace shop") for _ in range(2)] == ["pass", "ask"]
    with contextlib.closing(sqlite3.connect(journal)) as database:
        checked = database.execute("SELECT session_id FROM caller_checks WHERE last_edit > 0")
        assert checked.fetchall() == [("sample-session",)]


def test_seen_runs_open(tmp_path, monkeypatch):
    restore(V2 / "seen-runs.sql", file := tmp_path / "seen-runs.db")
    monkeypatch.setattr("os.path.realpath", str)  # on macOS, /tmp is a link
    [run] = SeenRuns(file).runs(Path("/tmp/sample/shop"), "pytest")
    assert (list(run.failed), run.executed) == (["tests/test_app.py::test_sum"], 3)


def test_the_installers_records_of_two_clients_open():
    pins = paths.read_pins(V2 / "install")
    assert pins.folders.user.variables == {"XDG_CONFIG_HOME": "/tmp/sample/home/.config"}
    receipt = read_receipt(pins.folders.user._replace(plugin_data=V2 / "install"))
    rules = {name: len(added.rules) for name, added in receipt.clients.items()}
    assert (receipt.versions, rules) == ([pins.version], {"claude": 5, "gemini": 0})
