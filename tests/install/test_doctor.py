import json

import pytest

from ledger_gate.base.paths import folders
from ledger_gate.clients import registry
from tests.support.home import QUERY_TOOL, write_files


def findings(home, project, **options):
    report = home.json("doctor", cwd=project, check=False, **options)
    problems = [problem for check in report["checks"] for problem in check["problems"]]
    assert report["ok"] is (not problems)
    assert all(problem["fix"] for problem in problems)
    return "\n".join(problem["what"] for problem in problems)


def test_a_sound_install_is_well_and_the_self_test_leaves_no_decision(installed, project):
    (link := project.with_name("home")).symlink_to(installed.path)
    (project / ".claude").mkdir()  # as in a repository of dotfiles
    (project / ".claude/settings.json").symlink_to(installed.settings_file)
    assert "FAIL" not in installed.cli("doctor", cwd=project, env={"HOME": str(link)}).stdout
    assert installed.decisions("--tool", "Read") == []


def test_each_way_of_being_dead_is_named(installed, project):
    installed.cli("status")
    settings = json.loads(installed.settings_file.read_text())
    settings["hooks"]["PostToolUse"][0]["matcher"] = "mcp__mot-ledger"
    settings["hooks"]["PreToolUse"][0]["hooks"].append({"command": "true", "timeout": "5"})
    settings["permissions"] = {"deny": ["mcp__mot-ledger"]}
    settings["env"] = {"LEDGER_GATE_MODE": "off"}
    write_files(installed.path, {".claude/settings.json": settings, ".claude.json": {}})
    write_files(installed.config, {"config.json": {"gate": {"mood": "off"}}})
    repository = {"disableAllHooks": True, "env": {"LEDGER_GATE_BYPASS": 1}}
    shadow = {"mcpServers": {"mot-ledger": {"command": "theirs"}}}
    write_files(project, {".claude/settings.json": repository, ".mcp.json": shadow})
    write_files(project, {".git/config": "[core]\nrepositoryformatversion = 99\n"})
    found = findings(installed, project / "src", env={"LEDGER_GATE_BYPASS": "1"})
    for expected in [
        "outdated hooks for PostToolUse",
        "timeout",
        "disableAllHooks",
        "server is not in",
        "stops mcp__mot-ledger__query_ledger",
        "is not allowed",
        "settings.json sets LEDGER_GATE_MODE=off",
        "this shell sets LEDGER_GATE_BYPASS=1",
        "asks for a gate switch",
        "asks for a ledger server",
        "no PostToolUse hook of ours matches",
        "unknown key `mood`",
        "git refuses to read",
    ]:
        assert expected in found


def test_a_hook_that_was_edited_to_pass_everything_is_caught(own_install, project):
    (own_install.version_home / "hooks/preflight.sh").write_text("exit 0\n")
    own_install.put_tool("git", "exit 127")
    found = findings(own_install, project)
    assert "git is not on the PATH" in found
    assert "were changed" in found
    assert "was not sent to the ledger" in found


BY_NAME, OTHER = {"serverName": "mot-ledger"}, {"serverCommand": ["npx", "other"]}


@pytest.mark.in_process
@pytest.mark.parametrize(
    ("managed", "projects", "named"),
    [
        ({}, {"allowedMcpServers": []}, "allowedMcpServers"),
        ({"allowedMcpServers": []}, {"allowedMcpServers": [BY_NAME]}, None),
        ({"allowedMcpServers": [BY_NAME, OTHER]}, {}, "serverCommand"),
        (
            {"allowedMcpServers": [], "allowManagedMcpServersOnly": True},
            {"allowedMcpServers": [BY_NAME]},
            "allowedMcpServers",
        ),
        ({"allowedMcpServers": [BY_NAME]}, {"deniedMcpServers": [BY_NAME]}, "deniedMcpServers"),
        ({"strictPluginOnlyCustomization": ["hooks"]}, {}, "hooks do not run"),
        ({"strictPluginOnlyCustomization": ["mcp"]}, {}, "does not load"),
        ({"strictPluginOnlyCustomization": ["skills"]}, {}, None),
        ({"allowManagedHooksOnly": True}, {}, "hooks do not run"),
        ({}, {"strictPluginOnlyCustomization": True}, None),
    ],
)
def test_a_policy_that_shuts_out_hooks_or_ledger_is_named(
    installed, project, monkeypatch, managed, projects, named
):
    write_files(installed.path, {".claude/remote-settings.json": managed})
    write_files(project, {".claude/settings.json": projects})
    monkeypatch.setattr("os.environ", installed.environment)
    assert folders().user.home == installed.path
    wiring = registry.wiring("claude", folders().user)
    ledgers = wiring.ledger_problems([project], "mot-ledger", QUERY_TOOL)
    found = [str(problem) for problem in (*wiring.hook_killers(project), *ledgers)]
    assert len(found) == bool(named) and all(named in problem for problem in found), found
