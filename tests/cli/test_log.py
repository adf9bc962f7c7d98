import json
import subprocess

import pytest

from tests.support.home import QUERY_TOOL
from tests.support.model import use

pytestmark = pytest.mark.in_process


def rules(rows):
    return [row["rule"] for row in rows if row["tool"]]


def test_a_consult_is_one_row(client, installed):
    by_shell = use("Bash", command="ledger-gate query total_due")
    refused = use(QUERY_TOOL, query="passwd", root="/etc")
    client([use(QUERY_TOOL, query="add_numbers"), by_shell, refused], allow=["Bash"])
    assert rules(installed.decisions()) == ["consult", "consult", "consult-not-counted"]
    assert rules(installed.decisions("--rule", "exempt")) == ["exempt"] * 3


@pytest.mark.install
def test_a_consult_is_one_row_also_while_it_is_followed(installed, session):
    session.read()
    session.call(QUERY_TOOL, query="add_numbers")
    command = [installed.command, "log", "--follow", "--json", "--session", session.id]
    with subprocess.Popen(command, env=installed.environment, stdout=subprocess.PIPE) as log:
        try:
            rows = [json.loads(log.stdout.readline())]
            session.consult()
            rows.append(json.loads(log.stdout.readline()))
        finally:
            log.kill()
    assert rules(rows) == ["never-consulted", "consult"]


def test_a_bypass_counts_also_where_the_guard_asked(installed, project):
    installed.configure(governance={"enabled": True})
    session = installed.session(project, LEDGER_GATE_BYPASS="1")
    assert [session.bash(each).decision for each in ("ls", "npm publish")] == ["pass", "ask"]
    assert len((installed.state / "bypass.log").read_text().splitlines()) == 2
    assert installed.json("bypasses")["calls"] == 2
    assert installed.json("health", check=False)["counts"]["bypassed"] == 2
    asked = installed.decisions("--rule", "bypass")[1]
    assert (asked["gate"], asked["guard"], asked["client"]) == ("bypass", asked["rule"], "claude")


def test_a_failed_contract_reads_as_failed(installed, session):
    installed.configure(governance={"enabled": True})
    session.consult()
    contract = "```contract\nrequired_files: [notes.md]\nmax_retries: 2\n```"
    session.call("Agent", prompt=contract)
    worker = session.subagent()
    worker.fire("SubagentStart")
    for _ in range(2):
        worker.fire("SubagentStop", last_assistant_message='```json\n{"status": "success"}\n```')
    sent_back, ended = installed.cli("log").stdout.splitlines()[-2:]
    assert "contract-sent-back" in sent_back
    assert "\\n" not in sent_back
    assert ended.split()[3] == "failed"
