"""What a released version stored must open, whole, in every later one.

`v1/` was written by the first release. Never edit it: a new format gets a folder of its own.
"""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from governed_agents.contract import load_contract
from governed_agents.runs import RunContext, validate_required_deliverables
from ledger_gate.base import paths
from ledger_gate.clients.receipt import read_receipt
from ledger_gate.consult import keys
from ledger_gate.store import trust
from ledger_gate.store.sqlite import SqliteDatabase

pytestmark = pytest.mark.in_process

V1 = Path(__file__).with_name("v1")


def restore(dump, file):
    file.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(file)) as database:
        database.executescript(dump.read_text())


@pytest.fixture
def upgraded(installed):
    shutil.copytree(V1 / "config", installed.config)
    shutil.copytree(V1 / "state", installed.state)
    restore(V1 / "journal.sql", installed.state / "ledger-gate.db")
    restore(
        V1 / "reputation.sql",
        installed.path / ".openclaw/workspace/.state/governed_agents/reputation.db",
    )
    return installed


def test_policy_and_records_open(upgraded):
    upgraded.cli("policy", "validate")
    status = upgraded.json("status")
    assert (status["governance"]["enabled"], status["faults"]) == (True, [])
    reads = upgraded.decisions("--session", "sample-session", "--tool", "Read")
    assert [row["rule"] for row in reads] == ["never-consulted", "consulted"]
    assert upgraded.json("bypasses", "--since", "2020-01-01")["calls"] == 1
    assert upgraded.cli("audit", "verify").stdout.startswith("Intact")
    assert upgraded.json("experiment", "report")["plan"]["seed"] == 1
    assert "ana" in upgraded.cli("token", "list").stdout
    assert "Keep the app" in upgraded.cli("agents", "sample-agent").stdout
    with contextlib.closing(SqliteDatabase(str(upgraded.state / "ledger-gate.db"))) as database:
        state = keys.load(database, "sample-session", "")
    assert (state.calls, state.citations) == (1, ("src/app.py:1-2",))


def test_approvals_open(upgraded, monkeypatch):
    for name, value in upgraded.environment.items():
        monkeypatch.setenv(name, value)
    assert trust.require(
        trust.Claim("gate switch", "/tmp/sample/shop", "LEDGER_GATE_MODE=advisory")
    )


def test_the_installers_records_open():
    pins = paths.read_pins(V1 / "install")
    assert pins.folders.state == Path("/tmp/sample/home/.local/state/ledger-gate")
    receipt = read_receipt(pins.folders.user._replace(plugin_data=V1 / "install"))
    assert (receipt.versions, len(receipt.clients["claude"].rules)) == ([pins.version], 4)


def test_contracts_and_runs_open(tmp_path):
    assert list(load_contract(V1 / "contract.json").required_files) == ["src/app.py"]
    run = shutil.copytree(V1 / "run", tmp_path / "run")
    checked = validate_required_deliverables(RunContext(run))
    assert checked.status == json.loads((run / "run.json").read_text())["status"] == "incomplete"
