"""The installer, against homes as people really have them."""

import json
import os
import shutil
import stat
import sys

import pytest

from tests.support.home import CHECKOUT, checkout_copy, git, make_project, wait_until, write_files
from tests.support.tools import PACKAGE_ACCESS, client_binary

FOREIGN = {"type": "command", "command": "echo theirs"}
SETTINGS = {
    "model": "opus",
    "statusLine": {"type": "command", "command": "échø"},
    "permissions": {"allow": ["Bash(ls:*)", "mcp__mot-ledger__orient_me"], "deny": []},
    "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [FOREIGN]}], "Notification": []},
}


def snapshot(home):
    return {path: path.read_bytes() for path in home.path.rglob("*") if path.is_file()}


REWRITES_THE_REGISTRY_AND_FAILS = """
def denial(*_):
    path = folders().user.home / ".claude.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"numStartups": 7}))
    return "wrong"
"""


def settings_of(home):
    return json.loads(home.settings_file.read_bytes())


def test_the_plan_shows_the_real_diff_and_changes_nothing(empty_home):
    write_files(empty_home.path, {".claude.json": '{\n  "oauth": "SECRET",\n  "a": 1\n}\n'})
    before = snapshot(empty_home)
    # The plain interpreter: planning needs none of the dependencies.
    plan = empty_home.installer(env={"LEDGER_GATE_PYTHON": sys._base_executable}).stdout
    assert snapshot(empty_home) == before
    assert '+    "PreToolUse": [' in plan
    assert '+    "mot-ledger": {' in plan
    assert "SECRET" not in plan


def test_a_users_files_survive_install_reinstall_and_uninstall(empty_home, project):
    dotfile = empty_home.path / "dotfiles/settings.json"
    original = b"\xef\xbb\xbf" + json.dumps(SETTINGS, indent="\t").replace("\n", "\r\n").encode()
    write_files(empty_home.path, {dotfile: "", ".claude.json": {"mcpServers": {"git": {}}}})
    dotfile.write_bytes(original)
    dotfile.chmod(0o640)
    empty_home.settings_file.parent.mkdir()
    empty_home.settings_file.symlink_to(dotfile)

    summary = empty_home.installer().stdout.partition("Would build")[2].splitlines()
    assert any(str(empty_home.settings_file) in line for line in summary)
    assert not any(line.startswith("+") for line in summary)
    said = empty_home.installer("--apply").stdout
    assert "deny, consult, pass" in said
    assert "ledger-gate enable" in said
    assert not empty_home.processes("ledger_gate.daemon")
    wired = settings_of(empty_home)
    assert wired["hooks"]["PreToolUse"][0] == SETTINGS["hooks"]["PreToolUse"][0]
    assert wired["statusLine"] == SETTINGS["statusLine"]
    assert b'\r\n\t"model"' in dotfile.read_bytes()
    blocking = {
        event for event, groups in wired["hooks"].items() if "onFailure" in json.dumps(groups)
    }
    assert blocking == {"PreToolUse", "PreSkillShellCommand"}
    [backup] = empty_home.settings_file.parent.glob("settings.json.*.bak")
    assert backup.read_bytes() == original

    once = dotfile.read_bytes()
    empty_home.installer("--apply")
    assert dotfile.read_bytes() == once
    assert len(list(empty_home.settings_file.parent.glob("*.bak"))) == 1

    session = empty_home.session(project)
    held_open = wired["hooks"]["PreToolUse"][1]["hooks"][0]
    empty_home.cli("daemon", "start")
    empty_home.installer("--uninstall")
    assert dotfile.read_bytes() == original
    assert empty_home.settings_file.is_symlink()
    assert stat.S_IMODE(dotfile.stat().st_mode) == 0o640
    assert json.loads(empty_home.registry_file.read_text()) == {"mcpServers": {"git": {}}}
    assert not empty_home.command.exists()
    assert not empty_home.processes()
    call = session.payload("PreToolUse", tool_name="Read")
    assert session.send("PreToolUse", call, hook=held_open).exit_code == 0
    assert "not installed" in empty_home.installer("--uninstall").stdout


def test_a_new_log_is_empty_and_no_process_outlives_an_uninstall(prebuilt_home, project):
    home = prebuilt_home.install()
    assert home.decisions() == []
    home.configure(ledger={"debounceSeconds": 600})
    session = home.session(project)
    session.fire("SessionStart", source="startup")
    assert home.decisions()[0]["subject"] == "config.json"
    wait_until(lambda: list(home.cache.glob("indexes/*.refreshed")))
    wait_until(lambda: not home.processes("ledger.refresh"))
    session.fire("SessionStart", source="startup")
    wait_until(lambda: home.processes("ledger.refresh"))
    home.installer("--uninstall")
    assert not home.processes("ledger.refresh")


@pytest.mark.parametrize("is_emptied", [False, True])
def test_uninstall_names_the_restore_points_only_if_there_are_any(
    prebuilt_home, project, is_emptied
):
    home = prebuilt_home.install()
    session = home.session(project)
    session.consult()
    session.bash("touch notes.md")
    if is_emptied:
        home.cli("undo", "--empty", "--yes")
    said = home.installer("--uninstall").stdout
    assert (str(home.state / "undo") in said) != is_emptied


def test_uninstall_keeps_later_edits_and_works_with_python_broken(prebuilt_home):
    write_files(
        prebuilt_home.path, {".claude/settings.json": {"permissions": SETTINGS["permissions"]}}
    )
    edited = settings_of(prebuilt_home.install())
    edited["hooks"]["Stop"][0]["hooks"].append(FOREIGN)
    status_line = {"statusLine": {"type": "command", "command": "ledger-gate health --line"}}
    prebuilt_home.settings_file.write_text(json.dumps(edited | status_line))
    shutil.rmtree(prebuilt_home.version_home / "venv")
    said = prebuilt_home.installer("--uninstall", env={"LEDGER_GATE_PYTHON": sys._base_executable})
    assert "statusLine" in said.stdout
    kept = {"permissions": SETTINGS["permissions"], "hooks": {"Stop": [{"hooks": [FOREIGN]}]}}
    assert settings_of(prebuilt_home) == kept | status_line


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        (".claude/settings.json", '{\n  "model": "opus"\n  "a": 1\n}', "line 3, column 3"),
        (".claude.json", "{oops", "line 1, column 2"),
        (".claude/settings.json", "[]", "expected a JSON object"),
        (".claude/settings.json", '{"hooks": {"Stop": {}}}', "`hooks.Stop` must be a list"),
        (".claude/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
        (".claude/settings.json", '{"model": 5}', "`model`"),
        (".local/bin/ledger-gate", "#!/bin/sh\n", "belongs to another program"),
    ],
)
def test_a_file_that_cannot_take_the_wiring_stops_it_with_nothing_changed(
    empty_home, file, content, cause
):
    write_files(empty_home.path, {file: content})
    before = snapshot(empty_home)
    refused = empty_home.installer("--apply", check=False)
    assert refused.returncode == 1
    assert file in refused.stderr
    assert cause in refused.stderr
    assert snapshot(empty_home) == before


def test_a_read_only_file_is_named_before_anything_is_built(empty_home):
    store = empty_home.path / "store"
    write_files(store, {"settings.json": {}})
    store.chmod(0o555)
    empty_home.settings_file.parent.mkdir()
    empty_home.settings_file.symlink_to(store / "settings.json")
    before = snapshot(empty_home)
    bound_by_modes = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    python = {"LEDGER_GATE_PYTHON": sys.executable}
    installer = [*bound_by_modes, CHECKOUT / "install.sh", "--apply"]
    refused = empty_home.run(*installer, env=python, check=False)
    assert f"settings.json cannot be changed, because {store} is read-only" in refused.stderr
    assert snapshot(empty_home) == before


def test_open_sessions_survive_an_upgrade_a_failed_one_and_a_rollback(
    empty_home, project, tmp_path
):
    first = checkout_copy(tmp_path / "first")
    empty_home.installer("--apply", checkout=first)
    shutil.rmtree(first)
    wired_first, old_daemon = (
        empty_home.settings_file.read_bytes(),
        empty_home.json("daemon", "start"),
    )
    session = empty_home.session(project)
    old_hook = session.hook("PreToolUse")
    session.consult()

    def read_through(hook, reader=session):
        return reader.send("PreToolUse", reader.payload("PreToolUse", tool_name="Read"), hook=hook)

    # This version fails its proof, during which a running client rewrites its own file.
    registry = json.loads(empty_home.registry_file.read_text())
    dead = checkout_copy(tmp_path / "dead", REWRITES_THE_REGISTRY_AND_FAILS)
    failed = empty_home.installer("--apply", checkout=dead, check=False)
    assert "was not sent to the ledger" in failed.stderr
    assert "Done" not in failed.stdout
    assert json.loads(empty_home.registry_file.read_text()) == registry | {"numStartups": 7}
    assert empty_home.settings_file.read_bytes() == wired_first

    newer = "_denial = denial\ndenial = lambda *given: 'NEW ' + _denial(*given)\n"
    empty_home.installer("--apply", checkout=checkout_copy(tmp_path / "second", newer))
    new_hook = session.hook("PreToolUse")
    assert new_hook != old_hook
    assert len(settings_of(empty_home)["hooks"]["PreToolUse"]) == 1
    assert read_through(old_hook).decision == "pass"
    assert read_through(old_hook, session.subagent()).reason.startswith("NEW ")
    wait_until(lambda: empty_home.daemon_pid not in (None, old_daemon["pid"]))

    empty_home.installer("--rollback")
    assert empty_home.settings_file.read_bytes() == wired_first
    assert read_through(new_hook).decision == "pass"
    assert read_through(new_hook, session.subagent()).reason.startswith("ledger-gate")

    empty_home.installer("--rollback")
    assert not empty_home.settings_file.exists()


def test_apply_repairs_a_damaged_install(own_install, project):
    home = own_install.version_home
    (home / "lib/ledger_gate/pipeline.py").write_text("raise SystemExit(0)")
    (home / "venv/bin/python").unlink()
    own_install.install("--enable", "--openclaw")
    assert "never-consulted" in own_install.session(project).read().reason
    assert own_install.json("status")["governance"]["enabled"] is True
    skill = own_install.path / ".openclaw/workspace/skills/governed-agents/SKILL.md"
    assert "name: governed-agents" in skill.read_text()
    own_install.installer("--uninstall")
    assert not skill.exists()


@pytest.mark.parametrize(
    ("version", "client", "named"),
    [("2.1.99", "claude", "2.1.358"), ("2.1.358", "cursor", "Cursor"), ("2.1.358", "vi", "claude")],
)
def test_a_client_that_cannot_be_wired_is_refused(empty_home, version, client, named):
    empty_home.put_tool("claude", f"echo '{version} (Claude Code)'")
    before = snapshot(empty_home)
    refused = empty_home.installer("--apply", "--client", client, check=False)
    assert (refused.returncode, named in refused.stderr) == (1, True)
    assert snapshot(empty_home) == before


def test_it_honours_the_clients_folder_and_xdg_and_reports_what_it_finds(empty_home, tmp_path):
    copy = {"type": "command", "command": ".claude/hooks/require-ledger-consulted.sh"}
    wiring = {"hooks": {"PreToolUse": [{"hooks": [copy]}]}}
    repo = make_project(tmp_path / "repo", {".claude/settings.json": wiring})
    outside = {"command": "their-ledger"}
    registry = {"projects": {str(repo): {}}, "mcpServers": {"mot-ledger": outside}}
    dotfiles = make_project(tmp_path / "client", {".claude.json": registry})
    moved = {
        "CLAUDE_CONFIG_DIR": str(tmp_path / "client"),
        "XDG_STATE_HOME": str(tmp_path / "state"),
    }
    said = empty_home.installer("--apply", env=moved).stdout
    assert f"{repo}/.claude/settings.json holds a copy of the gate" in said
    assert json.loads((tmp_path / "client/.claude.json").read_text()) == registry
    assert "preflight.sh" in (tmp_path / "client/settings.json").read_text()
    assert "hooks/v" not in git(dotfiles, "status", "--short", "-uall")
    assert not (empty_home.path / ".claude").exists()
    assert empty_home.json("status")["paths"]["state"] == str(tmp_path / "state/ledger-gate")


def test_a_fresh_machine_needs_only_python(empty_home, project):
    plain = {"LEDGER_GATE_PYTHON": sys._base_executable}
    said = empty_home.installer("--apply", env=PACKAGE_ACCESS | plain).stdout
    assert "Downloading" in said
    assert "src/billing.py" in empty_home.cli("query", "InvoiceBuilder", cwd=project).stdout


@pytest.mark.client
def test_the_client_itself_is_asked_whether_it_would_run_hooks(empty_home):
    (empty_home.tools / "claude").unlink()
    (empty_home.tools / "claude").symlink_to(client_binary())
    ran = empty_home.path / "ran"
    theirs = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch '{ran}'"}]}]}
    settings = {"cleanupPeriodDays": 30, "hooks": theirs, "apiKeyHelper": f"touch '{ran}'"}
    write_files(empty_home.path, {".claude/settings.json": settings})
    assert "Would build" in empty_home.installer().stdout
    write_files(empty_home.path, {".claude/settings.json": settings | {"cleanupPeriodDays": "30"}})
    assert (
        "cleanupPeriodDays: Expected number" in empty_home.installer("--apply", check=False).stderr
    )
    assert not ran.exists()


def test_a_second_profile_and_a_lost_receipt_harm_nothing(own_install):
    second = {"CLAUDE_CONFIG_DIR": str(own_install.path / "work")}
    assert "copy of the gate" not in own_install.installer("--apply", env=second).stdout
    own_install.installer("--uninstall", env=second)
    assert own_install.json("status")["install"] == own_install.version_home.name
    (own_install.path / ".claude/hooks/ledger-gate.json").write_text("{")
    own_install.installer("--uninstall")
    assert settings_of(own_install) == {}
