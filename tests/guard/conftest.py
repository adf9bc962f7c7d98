import json
from pathlib import Path

import pytest

from ledger_gate.clients.calls import tool_event
from ledger_gate.guard.explain import explain
from ledger_gate.guard.layers import Layer
from ledger_gate.guard.policy import POLICY
from tests.guard.scenes import make_busy_project
from tests.support.home import Home


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Code that runs in the test's own process must not see the real home."""
    home = Home(tmp_path_factory.mktemp("home"))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    for name, value in home.environment.items():
        if name != "PATH":
            monkeypatch.setenv(name, value)
    return home


@pytest.fixture(scope="session")
def busy_project(tmp_path_factory):
    """Shared, so tests only read it."""
    return make_busy_project(tmp_path_factory.mktemp("busy") / "project")


@pytest.fixture
def judge(busy_project):
    """`judge(command)` or `judge(tool, **input)` explains a call under `policies`."""

    def judge(first, *, policies=({},), cwd=busy_project, **tool_input):
        tool, given = (first, tool_input) if tool_input else ("Bash", {"command": first})
        layers = [
            Layer(f"layer-{number}", POLICY.parse(json.dumps(policy).encode()))
            for number, policy in enumerate(policies)
        ]
        return explain(tool_event(tool, given, str(Path(cwd))), layers)

    return judge


@pytest.fixture
def governed(installed, busy_project):
    """A session of a real install with governance on, and the consult gate out of the way."""
    installed.cli("enable")
    return installed.session(busy_project, LEDGER_GATE_MODE="off")
