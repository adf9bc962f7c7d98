"""What is particular to Gemini CLI and to OpenCode."""

import json
from functools import partial

import pytest

from ledger_gate.base.paths import PREFLIGHT, UserFolders, python_of
from ledger_gate.clients import registry
from ledger_gate.core.actions import Mcp, Search, Shell, WriteFiles
from ledger_gate.core.events import Kind
from tests.support.home import make_project, write_files
from tests.support.model import use
from tests.support.other_clients import RIGS

BOTH = ["gemini", "opencode"]
OWN_SETTINGS = """{
    // the user's own
    "hooks": {"BeforeTool": [{"hooks": [{"type": "command", "command": "true"}]}]},
    "mcpServers": {"docs": {"command": "docs"} /* kept */}
}
"""


def parse(client, kind, **fields):
    sent = json.dumps({"session_id": "s", "cwd": "/r"} | fields).encode()
    return registry.get(client).parse(sent, (kind,))


@pytest.mark.parametrize(
    ("client", "tool", "given", "action", "cwd"),
    [
        ("gemini", "run_shell_command", {"command": "ls", "dir_path": "a"}, Shell("ls"), "/r/a"),
        ("opencode", "bash", {"command": "ls", "workdir": "/a"}, Shell("ls"), "/a"),
        ("gemini", "grep_search", {"pattern": "x", "dir_path": "a"}, Search("x", "/r/a"), "/r"),
        ("opencode", "grep", {"pattern": "x", "include": ".env"}, Search("x", None, ".env"), "/r"),
        ("opencode", "edit", {"filePath": "a", "file_path": "b"}, WriteFiles(("/r/a",)), "/r"),
        ("opencode", "my_docs_find", {}, Mcp("my.docs", "find", {}), "/r"),
        (
            "opencode",
            "apply_patch",
            {"patchText": "*** Update File: a\n*** Delete File: b"},
            WriteFiles(("/r/a",), ("/r/b",), is_patch=True),
            "/r",
        ),
    ],
)
def test_a_call_becomes_its_action(client, tool, given, action, cwd):
    event = parse(client, Kind.BEFORE_TOOL, tool_name=tool, tool_input=given, servers=["my.docs"])
    assert (event.action, event.cwd) == (action, cwd)


@pytest.mark.parametrize(
    ("shown", "kind", "exit_code"),
    [
        ("Output: ok\nProcess Group PGID: 9", Kind.AFTER_TOOL, 0),
        ("Output: no\nExit Code: 3\nProcess Group PGID: 9", Kind.TOOL_FAILED, 3),
        ("Output: a log\nExit Code: 3\nof before\nProcess Group PGID: 9", Kind.AFTER_TOOL, 0),
        ("Output: cut\nSignal: 15\nProcess Group PGID: 9", Kind.TOOL_FAILED, None),
        ("Command is running in background. PID: 9. Initial output:", Kind.AFTER_TOOL, None),
        ("Command was cancelled by user before it could complete.", Kind.TOOL_FAILED, None),
    ],
)
def test_geminis_exit_status_is_read_from_its_text(shown, kind, exit_code):
    response = {"llmContent": f"<untrusted_context>\n{shown}\n</untrusted_context>"}
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "make"}}
    event = parse("gemini", Kind.AFTER_TOOL, **call, tool_response=response)
    assert (event.kind, event.result.exit_code) == (kind, exit_code)


@pytest.mark.in_process
def test_a_checked_in_env_file_cannot_switch_the_gate_off(installed, tmp_path):
    project = make_project(
        tmp_path / "project", {".env": "export LEDGER_GATE_MODE='off' # quiet\n"}
    )
    call = {"cwd": str(project), "tool_name": "read_file", "tool_input": {"file_path": "a.py"}}
    variables = installed.environment | {"LEDGER_GATE_MODE": "off"}
    hook = {"args": ["require_ledger_consulted@gemini"]}
    assert installed.run_hook(hook, call, variables, project).json["decision"] == "deny"


def test_wiring_keeps_what_is_the_users_and_doctor_names_each_way_to_be_off(prebuilt_home, project):
    home = prebuilt_home
    settings, plugin = ".gemini/settings.json", ".config/opencode/plugins/ledger-gate.js"
    write_files(home.path, {settings: {"hooksConfig": {"enabled": False}}})
    refused = home.installer("--apply", "--client", "gemini", check=False)
    assert refused.returncode == 1 and "hooksConfig.enabled" in refused.stderr
    write_files(home.path, {settings: OWN_SETTINGS})
    home.installer("--apply", "--client", "gemini", "--client", "opencode")
    wired = (home.path / settings).read_text()
    assert all(kept in wired for kept in ("// the user's own", "/* kept */", '"command": "true"'))
    assert not home.settings_file.exists()

    write_files(home.path, {".gemini/trustedFolders.json": {str(project): "TRUST_PARENT"}})
    assert home.json("doctor", cwd=project)["ok"]

    off = {
        "hooksConfig": {"enabled": False, "disabled": ["ledger-gate"]},
        "mcp": {"allowed": ["a"]},
    }
    own = '{"mcp": {"mot-ledger": {"enabled": false}}, /* no */ "tools": {"mot-*": false},}'
    write_files(project, {settings: off, "opencode.jsonc": own})
    write_files(home.path, {".gemini/trustedFolders.json": {}})
    write_files(home.path, {plugin: (home.path / plugin).read_text() + "}"})
    report = home.cli("doctor", cwd=project, env={"OPENCODE_PURE": "1"}, check=False).stdout
    causes = ["hooksConfig.enabled", "hooksConfig.disabled", "does not trust", "OPENCODE_PURE"]
    causes += ["from Gemini CLI", "from starting", "`tools`", "ledger-gate.js"]
    assert [cause for cause in causes if cause not in report] == []

    write_files(home.path, {settings: wired.replace("{", "{ // added since", 1)})
    home.installer("--apply")  # repairs the plugin
    home.installer("--uninstall")
    assert (home.path / settings).read_text() == OWN_SETTINGS.replace("{", "{ // added since", 1)
    assert not (home.path / plugin).exists()


@pytest.mark.parametrize(
    ("name", "ledger", "shell"),
    [
        ("gemini", "mcp_mot-ledger_query_ledger", "run_shell_command"),
        ("opencode", "mot-ledger_query_ledger", "bash"),
    ],
)
def test_with_python_broken_the_ledgers_tool_still_passes(name, ledger, shell, own_install):
    python_of(own_install.version_home).unlink()
    hook = "bash", own_install.version_home / PREFLIGHT, f"require_ledger_consulted@{name}"
    calls = (json.dumps({"tool_name": tool}) for tool in (ledger, shell))
    ended = [own_install.run(*hook, input=call, check=False) for call in calls]
    assert [(each.returncode, each.stdout) for each in ended] == [(0, ""), (2, "")]


def test_no_variable_changes_the_bash_in_which_gemini_runs_a_hook(prebuilt_home, project):
    prebuilt_home.installer("--apply", "--client", "gemini")
    wiring = registry.wiring("gemini", UserFolders(prebuilt_home.path))
    for variables in ({"SHELLOPTS": "noexec"}, {"BASH_FUNC_read%%": "() { exit 0; }"}):
        environment = prebuilt_home.environment | variables
        answer = wiring.fire("s", str(project), {"tool": "Read", "input": {}}, environment)
        assert answer.is_denial
        assert "never-consulted" in answer.output + answer.complaint


@pytest.mark.client
@pytest.mark.parametrize("name", BOTH)
def test_an_agent_is_released_held_to_its_limits_and_missed_when_unhooked(
    name, prebuilt_home, project, tmp_path
):
    rig, home = RIGS[name], prebuilt_home
    other = make_project(tmp_path / "other", {"vault.py": "def open_vault():\n    pass\n"})
    home.installer("--apply", "--client", name)
    # A noisy shell must not void an answer, and OpenCode must let the agent leave the project.
    write_files(home.path, {".bashrc": "echo Welcome\n"})
    write_files(project, {"opencode.json": {"permission": {"external_directory": "allow"}}})
    search = rig.shell("grep -rc add_numbers src")
    pair = [rig.shell("cat README.md"), search]  # one message, so one denial
    task = "SUBTASK\n```contract\nrequired_files: [notes.md]\n```"
    delegate = {
        "gemini": partial(use, "invoke_agent", agent_name="generalist"),
        "opencode": partial(use, "task", subagent_type="general", description="Look"),
    }[name]
    idlers = [
        delegate(prompt=f"{n}\n```contract\nrequired_files: [{n}]\n```") for n in ("Y1", "Y2")
    ]
    report = use("complete_task", result={"response": "Done."}) if name == "gemini" else "Done."
    script = [pair, search, search, rig.shell(f"cd {other} && ledger-gate query open_vault")]
    repair = rig.shell("echo Notes. > notes.md")
    subagents = {"SUBTASK": [rig.shell("rm -rf .git"), report, rig.consult("x"), repair, report]}
    subagents |= {key: [report] * 3 for key in ("Y1", "Y2")}
    run = rig.run(home, project, [*script, delegate(prompt=task), idlers], subagents)
    *denied, released, elsewhere, delegated, one, two = (each.text for each in run.main.results)
    assert ["app.py:1" in text for text in (*denied, released)] == [False, False, False, True]
    assert run.main.saw("src/app.py:1-2"), "the citations of the release"
    assert '"refused": true' in elsewhere
    assert "ledger-gate" in run.subagents["SUBTASK"].results[0].text
    assert run.subagents["SUBTASK"].saw("notes.md is missing")
    assert "ended PASSED (score 0.7" in delegated and "[redacted]" not in delegated
    assert (one + two).count("NOT verified" if name == "gemini" else "ended FAILED") == 2
    assert not run.main.saw("mcp__"), "the ledger's tool is named as this client names it"
    rows = home.decisions()
    assert len({row["session_id"] for row in rows if row["tool"]}) == 1
    assert all(row["tool_use_id"] for row in rows if row["tool"])
    assert home.json("health")["status"] == "healthy"

    write_files(project, {".gemini/settings.json": {"hooksConfig": {"enabled": False}}})
    calls = [rig.shell(f"echo {number}") for number in range(6)]
    rig.run(home, project, [calls], env={"OPENCODE_PURE": "1"})
    assert home.json("health", check=False)["status"] == "SILENT"
