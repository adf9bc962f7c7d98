"""The other ways in: a wheel, and the client's plugin system."""

import json
import shlex
import shutil
import sys
import sysconfig
import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

from ledger_gate import __version__
from tests.support.client import run_client
from tests.support.home import CHECKOUT, QUERY_TOOL, checkout_copy, write_files
from tests.support.mcp import McpClient
from tests.support.model import use
from tests.support.tools import PACKAGE_ACCESS, client_binary

READ = use("Read", file_path="src/app.py")
THIS_PYTHON = f"Python 3.{sys.version_info.minor}."
PLUGIN_TOOL = "mcp__plugin_ledger-gate_mot-ledger__query_ledger"


def test_a_wheel_installs_the_same_version_as_the_checkout(empty_home, project, tmp_path):
    [wheel] = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    in_wheel = {"PYTHONPATH": f"{tmp_path}/site:{sysconfig.get_path('purelib')}"}

    def command(*arguments):
        return empty_home.run(sys.executable, "-m", "ledger_gate", *arguments, env=in_wheel).stdout

    assert "ledger-gate install --apply" in command("status")
    assert "Would build" in command("install")
    assert "deny, consult, pass" in command("install", "--apply")
    assert json.loads(command("status", "--json"))["install"] == empty_home.version_home.name
    assert f"{empty_home.version_home}," in empty_home.installer().stdout
    assert "never-consulted" in empty_home.session(project).read().reason


@pytest.mark.parametrize("does_build", [True, False])
def test_the_plugin_answers_before_its_build_ends(installed, project, tmp_path, does_build):
    plugin, data, go = tmp_path / "plugin", tmp_path / "plugins/data/gate", tmp_path / "go"
    shutil.copytree(CHECKOUT / "hooks", plugin / "hooks")
    link = shlex.join(["ln", "-s", str(installed.version_home), str(data / "ledger-gate")])
    held_build = f"until [ -e '{go}' ]; do sleep 0.02; done; {link if does_build else 'false'}"
    write_files(plugin, {"install.sh": held_build})
    data.mkdir(parents=True)
    variables = {"CLAUDE_PLUGIN_ROOT": str(plugin), "CLAUDE_PLUGIN_DATA": str(data)}
    session = installed.session(project, **variables)
    hook = {
        "command": "/bin/bash",
        "args": [f"{plugin}/hooks/plugin.sh", "require_ledger_consulted"],
    }
    with McpClient(
        ["/bin/bash", "-p", hook["args"][0], "mcp"], project, session.variables
    ) as server:
        try:
            listed = server.request("tools/list")["tools"]
            read = session.payload("PreToolUse", tool_name="Read")
            assert session.send("PreToolUse", read, hook=hook).decision == "pass"
        finally:
            go.touch()
        answer = server.call("query_ledger", query="InvoiceBuilder")
        assert ("src/billing.py" if does_build else "install.log") in answer["content"][0]["text"]
        assert server.request("tools/list")["tools"] == listed, "update hooks/plugin-tools.json"


def test_a_plugin_that_is_updated_in_place_is_built_again(installed, tmp_path):
    plugin, data = checkout_copy(tmp_path / "plugin"), tmp_path / "plugins/data/ledger-gate"
    data.mkdir(parents=True)
    (data / "ledger-gate").symlink_to(installed.version_home)
    (plugin / "install.sh").write_text(f"echo built >> {data}/builds")
    variables = {"CLAUDE_PLUGIN_ROOT": str(plugin), "CLAUDE_PLUGIN_DATA": str(data)}
    for version, builds in (("1.0.0", 1), ("1.0.0", 1), ("1.1.0", 2)):
        (plugin / ".claude-plugin/plugin.json").write_text(json.dumps({"version": version}))
        hook = ["bash", plugin / "hooks/plugin.sh", "session_start", "10"]
        installed.run(*hook, env=variables, check=False)
        assert len((data / "builds").read_text().split()) == builds


@pytest.mark.client
def test_the_plugin_runs_the_gate_and_never_a_second_one(empty_home, project, tmp_path):
    plugin = checkout_copy(tmp_path / "plugin")
    assert json.loads((plugin / ".claude-plugin/plugin.json").read_text())["version"] == __version__
    for arguments in (
        ["validate", plugin],
        ["marketplace", "add", plugin],
        ["install", "ledger-gate"],
    ):
        empty_home.run(client_binary(), "plugin", *arguments)
    # Built ahead, so that the plugin's own first run finds the packages and downloads nothing.
    data = empty_home.path / ".claude/plugins/data/ledger-gate-ledger-gate"
    empty_home.installer("--apply", "--plugin-data", data)
    systems = {"LEDGER_GATE_PYTHON": "", "PATH": "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin"}
    if not empty_home.run("python3", "-V", env=systems).stdout.startswith(THIS_PYTHON):
        empty_home.installer("--apply", "--plugin-data", data, env=systems | PACKAGE_ACCESS)
    (data / "ledger-gate").unlink()

    def session(tool):
        script = [READ, use(tool, query="InvoiceBuilder"), READ]
        return run_client(empty_home, project, script, allow=[PLUGIN_TOOL]).main

    alone = session(PLUGIN_TOOL)
    assert alone.failures == [True, False, False], (data / "install.log").read_text()
    assert PLUGIN_TOOL in alone.results[0].text
    assert "hooks" not in json.loads(empty_home.settings_file.read_text())

    data.rename(tmp_path / "aside")
    data.mkdir()  # as the client leaves it after a removal
    assert "plugin was removed" in empty_home.cli("health", check=False).stderr
    hook = ["bash", plugin / "hooks/plugin.sh", "user_prompt_submit"]
    assert empty_home.run(*hook, env={"CLAUDE_PLUGIN_DATA": str(data)}).stdout == ""
    (data / "install.log").touch()  # as a set-up that failed leaves it
    assert "not running" in empty_home.run(*hook, env={"CLAUDE_PLUGIN_DATA": str(data)}).stdout
    shutil.rmtree(data)
    (tmp_path / "aside").rename(data)

    empty_home.install()
    assert session(QUERY_TOOL).failures == [True, False, False]
    assert len(empty_home.decisions("--tool", "Read")) == 4
