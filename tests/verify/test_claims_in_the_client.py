"""The claim check in the real client, with a real test run."""

import sys

import pytest

from tests.support.model import use

OPTIONS = {
    "allow": ["Agent", "Write", "Bash"],
    "env": {"LEDGER_GATE_MODE": "off"},
    "arguments": ["--strict-mcp-config"],
}
RUN = use("Bash", command=f"{sys.executable} -B -m unittest 2>&1 | tail -20")
TEST = (
    "import unittest\n\nclass Sum(unittest.TestCase):\n    def test_sum(self):\n        assert {}\n"
)
CLAIM = "All tests pass."


def write(name, text):
    return use("Write", file_path=name, content=text)


@pytest.fixture(autouse=True)
def failing_test(project):
    (project / "test_sum.py").write_text(TEST.format("__import__('total').TOTAL == 2"))


def outcomes(installed):
    return [row["verification"] for row in installed.decisions() if row["verification"]]


def test_the_main_agent_is_sent_back_and_repairs(client, installed):
    run = client([RUN, CLAIM, write("total.py", "TOTAL = 2\n"), RUN, CLAIM], **OPTIONS)
    assert run.main.saw("1 of 1 failed")
    assert outcomes(installed) == ["claim-sent-back", "receipt"]
    receipt = installed.decisions()[-1]["detail"]["receipt"]
    assert receipt == {"files": 1, "checks": {"tests": "passed"}}


def test_a_subagent_that_insists_is_sent_back_once_and_its_parent_told(client, installed):
    task = use("Agent", description="Fix", prompt="WORKER: fix it.", run_in_background=False)
    run = client([task, "It says so."], {"WORKER": [RUN, CLAIM, CLAIM, CLAIM]}, **OPTIONS)
    assert run.subagents["WORKER"].steps == [CLAIM]
    assert run.main.saw("1 of 1 failed")
    assert outcomes(installed) == ["claim-sent-back", "claim-insisted"]
