import json
import subprocess

from tests.support.home import QUERY_TOOL
from tests.support.model import use


def rules(rows):
    return [row["rule"] for row in rows if row["tool"]]


def test_a_consult_is_one_row(client, installed):
    by_shell = use("Bash", command="ledger-gate query total_due")
    refused = use(QUERY_TOOL, query="passwd", root="/etc")
    client([use(QUERY_TOOL, query="add_numbers"), by_shell, refused], allow=["Bash"])
    assert rules(installed.decisions()) == ["consult", "consult", "exempt"]
    assert rules(installed.decisions("--rule", "exempt")) == ["exempt"] * 3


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
