"""Wiring Codex and Copilot CLI, in homes that hold the user's own entries."""

import json
import shutil
import tomllib

import pytest

from ledger_gate.base.paths import python_of
from ledger_gate.clients.codex import trust
from tests.support.home import write_files
from tests.support.other_clients import RIGS

CONFIG = '# mine\nmodel = "x" # why\n\n[mcp_servers.db]\ncommand = "true"\n'
THEIRS = {"hooks": [{"type": "command", "command": "echo theirs"}]}


def problems(home, project):
    checks = home.json("doctor", cwd=project, check=False)["checks"]
    return [problem["what"] for check in checks for problem in check["problems"]]


@pytest.mark.client
def test_codex_trusts_our_hooks_alone_and_keeps_its_trust_in_others(
    prebuilt_home, project, monkeypatch
):
    home, folder = prebuilt_home, prebuilt_home.path / ".codex"
    hooks, config = folder / "hooks.json", folder / "config.toml"
    write_files(folder, {hooks: {"hooks": {"Stop": [THEIRS]}}, config: CONFIG})
    RIGS["codex"].put_on_path(home)
    monkeypatch.setattr("os.environ", home.environment)

    def listed(trusting=None):
        with trust.app_server(str(home.tools / "codex"), folder) as ask:
            found = ask("hooks/list", {"cwds": ["/"]})["data"][0]["hooks"]
            if trusting:
                trust.record(ask, [hook for hook in found if hook["command"] == trusting])
        return {hook["command"]: hook["trustStatus"] == "trusted" for hook in found}

    assert "app-server" in home.installer("--client", "codex").stdout
    home.installer("--apply", "--client", "codex")
    assert [command for command, is_trusted in listed().items() if not is_trusted] == [
        "echo theirs"
    ]
    assert CONFIG in config.read_text()
    assert not home.settings_file.exists()

    # A group above ours moves it, and Codex then skips it in silence.
    wired = json.loads(hooks.read_text())
    wired["hooks"]["PreToolUse"].insert(0, THEIRS)
    wired["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": "echo later"}]})
    write_files(folder, {hooks: wired})
    write_files(project, {".codex/config.toml": "[features]\nhooks = false\n"})
    untrusted, switched_off = problems(home, project)
    assert str(hooks) in untrusted and str(project) in switched_off

    listed(trusting="echo later")
    home.installer("--uninstall")
    assert listed() == {"echo theirs": False, "echo later": True}
    assert config.read_text().startswith(CONFIG)
    assert list(tomllib.loads(config.read_text())["mcp_servers"]) == ["db"]


def test_both_fail_closed_and_leave_nothing_behind(prebuilt_home, project):
    home = prebuilt_home
    originals = {".codex/config.toml": CONFIG, ".copilot/mcp-config.json": '{"mcpServers": {}}'}
    write_files(home.path, originals)
    assert "--client copilot" in home.installer().stdout
    home.installer("--apply", "--client", "codex", "--client", "copilot")
    [codex] = json.loads((home.path / ".codex/hooks.json").read_text())["hooks"]["PreToolUse"]
    copilot = json.loads((home.path / ".copilot/hooks/ledger-gate.json").read_text())["hooks"]

    def run(hook, **fields):
        payload = {"session_id": "s", "cwd": str(project), "tool_input": {}} | fields
        hook = hook | {"command": hook["exec"]} if "exec" in hook else hook
        return home.run_hook(hook, payload, home.environment, str(project))

    # Copilot also runs a project's hooks for Claude Code, which may be a copy of ours.
    copy = {"command": "bash", "args": [f"{home.version_home}/hooks/preflight.sh"]}
    copy["args"].append("require_ledger_consulted")
    call = {"tool_name": "Read", "timestamp": "2027-01-02T11:45:53.910Z"}
    assert [run(hook, **call).exit_code for hook in (copilot["PreToolUse"][0], copy)] == [2, 0]

    home.stop_processes()
    python_of(home.version_home).unlink()
    denied = run(codex["hooks"][0], tool_name="apply_patch")
    assert (denied.exit_code, denied.stdout) == (2, "") and "python-broken" in denied.stderr
    assert run(copilot["PreToolUse"][0], **call).json["permissionDecision"] == "deny"
    assert run(codex["hooks"][0], tool_name="mcp__mot_ledger__query_ledger").exit_code == 0
    assert run(copilot["PreToolUse"][0], tool_name="mot-ledger-query_ledger").exit_code == 0
    shutil.rmtree(home.version_home / "hooks")
    codes = {event: run(hook, **call).exit_code for event, [hook] in copilot.items()}
    assert {event for event, code in codes.items() if code} == {"PreToolUse"}

    home.installer("--uninstall")
    assert run(codex["hooks"][0], tool_name="Bash").exit_code == 0  # a session that is still open
    left = {
        str(path.relative_to(home.path)): path.read_text()
        for path in home.path.glob(".co[dp]*/**/*.*")
        if path.suffix != ".bak"
    }
    assert left == originals


@pytest.mark.parametrize(
    ("options", "file"),
    [
        ("--client copilot --client gemini", ".copilot/hooks/ledger-gate.json"),
        ("--mode assist --enable --openclaw", ".openclaw/workspace/skills/governed-agents"),
    ],
)
def test_a_rollback_takes_back_only_what_the_last_install_added(options, file, own_install):
    wired, plan = own_install.settings_file.read_bytes(), own_install.installer().stdout
    own_install.installer("--apply", *options.split())
    assert (own_install.path / file).exists()
    own_install.installer("--rollback")
    assert not (own_install.path / file).exists()
    # The same mode and switches, and no client is taken to be here for the folder that we made.
    assert own_install.installer().stdout == plan
    assert own_install.settings_file.read_bytes() == wired
