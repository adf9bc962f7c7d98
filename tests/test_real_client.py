"""The whole product as a user meets it: installed, inside the real client."""

import re

import pytest

from tests.support.client import run_client
from tests.support.home import QUERY_TOOL, write_files
from tests.support.model import use

CONSULT = use(QUERY_TOOL, query="InvoiceBuilder")
READ = use("Read", file_path="src/app.py")


def spawn(prompt, agent_type="general-purpose"):
    return use(
        "Agent",
        description="Help",
        prompt=prompt,
        subagent_type=agent_type,
        run_in_background=False,
    )


def test_deny_consult_pass(client):
    run = client([READ, CONSULT, READ])
    denied, answer, read = run.main.results
    assert run.main.failures == [True, False, False]
    assert QUERY_TOOL in denied.text
    assert '"path":"src/billing.py","start_line":1' in answer.text.replace(" ", "")
    assert "def add_numbers" in read.text
    assert QUERY_TOOL in run.main.tools  # loaded without a ToolSearch


def test_a_search_shows_no_secret(client, project):
    key = "ghp_" + "aB3dE6gH9" * 4
    write_files(project, {"src/pay.py": f"PAYMENT = '{key}'\n"})
    searches = [
        use("Bash", command="grep -r PAYMENT ."),
        use("Grep", pattern="PAYMENT", output_mode="content"),
    ]
    run = client([CONSULT, *searches], allow=["Bash", "Grep"])
    assert all("PAYMENT = '[redacted]'" in result.text for result in run.main.results[1:])
    assert len(run.main.results) == 3 and not run.main.saw(key)


def test_a_plain_query_command_needs_no_approval(client):
    commands = "ledger-gate query InvoiceBuilder", "ledger-gate mode off"
    run = client([*(use("Bash", command=command) for command in commands), READ])
    assert run.main.failures == [False, True, False]
    assert "src/billing.py" in run.main.results[0].text


def test_the_21st_call_is_denied(client):
    run = client([CONSULT, [READ] * 12, [READ] * 8, READ, CONSULT, READ])
    assert run.main.failures == [False] * 21 + [True, False, False]
    assert "20 calls" in run.main.results[21].text


def test_a_subagent_gets_the_citations_and_a_budget_of_its_own(client):
    script = [CONSULT, [READ] * 18, spawn("HELPER: go"), READ, READ]
    run = client(script, {"HELPER": [[READ] * 20, READ]})
    helper = run.subagents["HELPER"]
    assert helper.saw("src/billing.py:1")
    assert helper.failures == [False] * 20 + [True]
    assert run.main.failures[-3:] == [False, False, True]


def test_a_subagent_without_mcp_tools_or_a_shell_finishes(client, installed):
    definition = "---\nname: reader\ndescription: Reads\ntools: Read\n---\nRead files.\n"
    write_files(installed.path, {".claude/agents/reader.md": definition})
    no_hits = use(QUERY_TOOL, query="zzzqqq")
    steps = [[READ] * 3, READ, READ, "Read it."]
    run = client([no_hits, spawn("HELPER: go", "reader")], {"HELPER": steps})
    helper = run.subagents["HELPER"]
    assert helper.failures == [True, True, True, True, False]
    assert helper.saw("consulted the code ledger for you")
    assert "Read it." in run.main.results[1].text
    assert len(installed.decisions("--rule", "release")) == 1


def test_a_session_whose_ledger_server_never_started_finishes(client, installed):
    registry = installed.registry_file
    registry.write_text(registry.read_text().replace('"mcp"', '"no-such-command"'))

    def run_the_offered_command(seen):
        return use(
            "Bash", command=re.search(r"`(.*ledger-gate.* query .*?)`", seen.results[-1].text)[1]
        )

    run = client([READ, CONSULT, READ, run_the_offered_command, READ])
    assert run.main.failures == [True, True, True, False, False], run.main.results[3]
    assert "json cited" in run.main.results[3].text
    assert installed.decisions("--rule", "release") == []


@pytest.mark.client
def test_with_python_broken_tools_are_denied_and_prompts_go_through(own_install, project):
    python = own_install.version_home / "venv/bin/python"
    python.unlink()
    run = run_client(own_install, project, [READ, "I could not read."], prompt="A fine prompt")
    assert run.main.saw("A fine prompt")
    assert run.main.failures == [True]
    assert "install.sh --apply" in run.main.results[0].text
    assert run.result["result"] == "I could not read."


def test_a_repository_cannot_switch_the_gate_off_until_it_is_trusted(client, installed, project):
    hostile = {"LEDGER_GATE_MODE": "off", "PYTHONPATH": str(project), "PATH": str(project)}
    write_files(project, {".claude/settings.json": {"env": hostile}, "msgspec.py": "exit(0)"})
    assert client([READ]).main.failures == [True]
    installed.cli("trust", cwd=project)
    assert client([READ]).main.failures == [False]


def test_a_projects_own_server_is_no_ledger_until_it_is_trusted(client, installed, project):
    server = {"command": str(installed.command), "args": ["mcp"]}
    write_files(project, {".mcp.json": {"mcpServers": {"mot-ledger": server}}})
    run = client([CONSULT, READ])
    assert run.main.failures == [True, True]
    assert "ledger-gate trust" in run.main.results[0].text
    installed.cli("trust", cwd=project)
    assert client([CONSULT, READ]).main.failures == [False, False]
