"""Each place from which the client takes `Read` rules."""

import getpass
import json
import plistlib
import shlex

import pytest

from ledger_gate.clients.claude import managed_sources, settings
from tests.support.client import run_client
from tests.support.home import QUERY_TOOL, make_project, write_files
from tests.support.mcp import ledger_server
from tests.support.model import use

DENIED = {"permissions": {"deny": ["Read(./src/billing.py)"]}}
INHERITS = {"wslInheritsWindowsSettings": True}
PROFILE = "com.anthropic.claudecode.plist"
WINDOWS = "c/Program Files/ClaudeCode"


def test_the_ledger_hides_what_the_client_s_flags_deny(client, installed, project):
    installed.configure(gate={"mode": "advisory", "brief": True})
    write_files(project.parent, {"extra.json": {"permissions": {"ask": ["Read(README.md)"]}}})
    script = [
        use("Read", file_path="src/billing.py"),
        use("Bash", command="ledger-gate query total_due"),
        use(QUERY_TOOL, query="total_due"),
        use("mcp__mot-ledger__orient_me"),
    ]
    flags = ["--managed-settings", json.dumps(DENIED), "--settings", "../extra.json"]
    run = client(script, allow=["Bash"], arguments=flags)
    assert run.main.failures == [True, False, False, False]
    assert "src/app.py" in run.main.results[-1].text
    assert "README" not in run.main.results[-1].text
    assert not run.main.saw("InvoiceBuilder")


@pytest.mark.parametrize("start", ["", "src"])
@pytest.mark.client
def test_a_relative_settings_file_holds_after_the_client_moved(installed, project, start):
    denied = {"permissions": {"deny": ["Read(billing.py)"]}}
    write_files(project / start, {"extra.json": denied})
    script = [
        use(QUERY_TOOL, query="total_due"),
        use("Bash", command="ledger-gate query total_due"),
        use("Read", file_path="src/billing.py"),
    ]
    flags = ["--settings", "extra.json", "--worktree", "fix"]
    shell = {"PWD": str(project / start)} if start else {}
    run = run_client(installed, project / start, script, allow=["Bash"], arguments=flags, env=shell)
    assert run.main.failures == [False, False, True]
    assert "denied" in run.main.results[-1].text
    assert not run.main.saw("InvoiceBuilder")


def test_settings_from_the_server_hide_files_and_grant_nothing(installed, project):
    other = make_project(project.with_name("other"))
    cache = installed.path / ".claude/remote-settings.json"
    permissions = DENIED["permissions"] | {"additionalDirectories": [str(other)]}
    with ledger_server(installed, project) as server:
        assert "billing" in server.text("query_ledger", query="InvoiceBuilder")
        cache.write_text(json.dumps({"permissions": permissions}))
        try:
            assert "billing" not in server.text("query_ledger", query="InvoiceBuilder")
            assert server.call("query_ledger", query="add_numbers", root=str(other))["isError"]
            by_agent = installed.json("query", "total_due", cwd=project, env={"CLAUDECODE": "1"})
            assert by_agent["citations"] == []
        finally:
            cache.unlink()


def registry(**hives):
    """A stand-in for reg.exe."""
    cases = [
        f"{hive}*) printf '\\r\\n%s\\r\\n    Settings    REG_SZ    %s\\r\\n' \"$2\" "
        f"{shlex.quote(json.dumps(value))};;"
        for hive, value in hives.items()
    ]
    script = f'#!/bin/sh\ncase "$2" in {" ".join(cases)} *) exit 1;; esac\n'
    return {"c/Windows/System32/reg.exe": script}


@pytest.mark.parametrize(
    ("files", "is_hidden"),
    [
        ({"managed/managed-settings.json": DENIED}, True),
        ({"managed/managed-settings.d/10-team.json": "\ufeff" + json.dumps(DENIED)}, True),
        ({f"profiles/{PROFILE}": plistlib.dumps(DENIED, fmt=plistlib.FMT_BINARY)}, True),
        ({f"profiles/{getpass.getuser()}/{PROFILE}": plistlib.dumps(DENIED)}, True),
        ({f"profiles/{PROFILE}": plistlib.dumps(DENIED)[:-20]}, False),
        ({f"{WINDOWS}/managed-settings.json": DENIED}, False),
        ({f"{WINDOWS}/managed-settings.json": DENIED | INHERITS}, True),
        ({f"{WINDOWS}/managed-settings.d/a.json": DENIED} | registry(HKLM=INHERITS), True),
        (registry(HKLM=DENIED | INHERITS), True),
        (registry(HKLM=INHERITS, HKCU=DENIED | INHERITS), True),
        (registry(HKCU=DENIED | INHERITS), False),
    ],
)
def test_sources_of_the_system(found, project, tmp_path, monkeypatch, files, is_hidden):
    monkeypatch.setattr(settings, "_MANAGED_FOLDER", tmp_path / "managed")
    monkeypatch.setattr(managed_sources, "_PROFILES", tmp_path / "profiles")
    monkeypatch.setattr(managed_sources, "_WINDOWS_DRIVE", tmp_path / "c")
    for name, content in files.items():
        is_profile = isinstance(content, bytes)
        write_files(tmp_path, {name: "" if is_profile else content})
        if is_profile:
            (tmp_path / name).write_bytes(content)
        (tmp_path / name).chmod(0o755)
    assert found("InvoiceBuilder", session=project) == ([] if is_hidden else ["src/billing.py"])
