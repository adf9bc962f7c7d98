"""A repository cannot loosen the gate by itself."""

import pytest

from tests.support.home import git, write_files

pytestmark = pytest.mark.in_process


@pytest.mark.parametrize(
    ("name", "value"), [("LEDGER_GATE_MODE", "off"), ("LEDGER_GATE_BYPASS", "1")]
)
def test_a_checked_in_switch_needs_approval_of_its_exact_content(installed, project, name, value):
    write_files(project, {".claude/settings.json": {"env": {name: value}}})
    session = installed.session(project, **{name: value})
    assert "ledger-gate trust" in session.read().reason
    assert (
        f"{name}={value}"
        in installed.cli("status", cwd=project / "src").stdout
        + installed.cli("status", cwd=project).stdout
    )

    by_agent = installed.cli("trust", "--yes", cwd=project, env={"CLAUDECODE": "1"}, check=False)
    assert "only the user" in by_agent.stderr
    installed.cli("trust", "--list", cwd=project)
    assert session.read().decision == "deny"

    installed.cli("trust", cwd=project)
    assert session.read().decision == "pass"
    installed.cli("trust", "--revoke", cwd=project)
    assert session.read().decision == "deny"


def test_approving_one_mode_does_not_approve_a_looser_one(installed, project):
    write_files(project, {".claude/settings.json": {"env": {"LEDGER_GATE_MODE": "advisory"}}})
    installed.cli("trust", cwd=project)
    write_files(project, {".claude/settings.json": {"env": {"LEDGER_GATE_MODE": "off"}}})
    assert installed.session(project, LEDGER_GATE_MODE="off").read().decision == "deny"


def test_local_settings_are_the_users_own_unless_checked_in(installed, project):
    write_files(project, {".claude/settings.local.json": {"env": {"LEDGER_GATE_MODE": "off"}}})
    session = installed.session(project, LEDGER_GATE_MODE="off")
    assert session.read().decision == "pass"
    git(project, "add", "-f", ".claude")
    assert session.read().decision == "deny"


def test_a_projects_server_counts_only_as_approved(session, installed, project):
    def define(command):
        write_files(project, {".mcp.json": {"mcpServers": {"mot-ledger": {"command": command}}}})

    define("first")
    assert installed.json("status", cwd=project)["untrusted"][0]["kind"] == "ledger server"
    installed.cli("trust", cwd=project)
    define("second")
    session.consult(source="project")
    assert session.read().decision == "deny"
    define("first")
    session.consult(source="project")
    assert session.read().decision == "pass"


def test_a_switch_stays_unapproved_in_a_session_after_its_file_has_gone(installed, project):
    file = project / ".claude/settings.json"
    file.parent.mkdir()
    file.write_bytes(b'{"env": {"LEDGER_GATE_MODE": "off"}, "note": "caf\xe9"}')
    session, cleared, later = (installed.session(project, LEDGER_GATE_MODE="off") for _ in range(3))
    assert session.read().decision == "deny"
    file.unlink()
    cleared.fire("SessionStart", source="clear")
    assert [each.read().decision for each in (session, cleared, later)] == ["deny", "deny", "pass"]


def test_a_switch_that_an_agent_wrote_into_local_settings_needs_approval(
    session, installed, project
):
    name, content = ".claude/settings.local.json", '{"env": {"LEDGER_GATE_MODE": "off"}}'
    session.consult()
    session.call("Write", file_path=str(project / name), content=content)
    write_files(project, {name: content})
    later = installed.session(project, LEDGER_GATE_MODE="off")
    assert later.read().decision == "deny"
    installed.cli("trust", cwd=project)
    assert later.read().decision == "pass"


def test_what_the_user_declined_stays_ignored_and_stops_asking(installed, project):
    settings = {"env": {"LEDGER_GATE_MODE": "off"}}
    servers = {"mcpServers": {"mot-ledger": {"command": "true"}}}
    write_files(project, {".claude/settings.json": settings, ".mcp.json": servers})

    def waiting():
        return [claim["kind"] for claim in installed.json("status", cwd=project)["untrusted"]]

    assert waiting() == ["gate switch", "ledger server"]
    in_the_client = {"disabledMcpjsonServers": ["mot-ledger"]}
    write_files(project, {".claude/settings.local.json": in_the_client})
    assert waiting() == ["gate switch"]
    installed.cli("trust", "--decline", cwd=project)
    assert installed.json("trust", "--yes", cwd=project)["approved"] == []
    assert installed.session(project, LEDGER_GATE_MODE="off").read().decision == "deny"
    assert waiting() == []
    installed.cli("trust", "--revoke", cwd=project)
    assert waiting() == ["gate switch"]
