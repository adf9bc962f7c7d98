"""The guard as users meet it: installed, through the hooks, the commands and the real client."""

import json

import jsonschema

from tests.support.home import write_files
from tests.support.model import use

NO_MAKE = {"id": "no-make", "tool": "Bash", "when": "runs('make')", "reason": "Use just."}


def set_policy(home, **policy):
    write_files(home.config, {"policy.json": policy})


def test_enable_and_disable_need_no_restart(installed, busy_project):
    session = installed.session(busy_project, LEDGER_GATE_MODE="off")
    installed.cli("daemon", "start")
    daemon = installed.daemon_pid
    installed.cli("disable")
    assert session.bash("rm -rf /").decision == "pass"
    installed.cli("enable")
    assert session.bash("rm -rf /").decision == "deny"
    assert session.bash("rm -rf /tmp/x && echo 'rm -rf /'").decision == "pass"
    assert session.call("Write", file_path=f"{busy_project}/.env").decision == "ask"
    assert session.bash("cp .env.example docs/.env").decision == "pass"
    in_a_skill = {"tool_name": "Bash", "tool_input": {"command": "cat .env"}}
    assert session.fire("PreSkillShellCommand", **in_a_skill).exit_code == 2
    installed.cli("disable")
    assert session.bash("rm -rf /").decision == "pass"
    assert installed.daemon_pid == daemon


def test_a_verdict_names_the_rule_the_part_and_a_safer_way_and_check_agrees(governed):
    command = "ls && git reset --hard"
    answer = governed.bash(command)
    assert answer.decision == "ask"
    for expected in ("git.reset-hard", "`git reset --hard`", "git stash"):
        assert expected in answer.reason
    report = governed.home.json("check", command, cwd=governed.project)
    assert (report["decision"], report["reason"]) == ("ask", answer.reason)
    shown = governed.home.cli("check", "git", "reset", "--hard", cwd=governed.project).stdout
    assert "git reset --hard\n    ^^^^^^^^^^^^^^^^\n" in shown
    assert governed.home.json("check", "--tool", "read", "~/.netrc")["rule"] == "credentials.read"
    assert len(governed.home.decisions("--tool", "Bash")) == 1


def test_an_edit_applies_at_once_and_a_bad_one_keeps_the_last_good(governed):
    home = governed.home
    set_policy(home, blockedActions=[NO_MAKE])
    assert "Use just." in governed.bash("make").reason
    set_policy(home, blockedActions=[NO_MAKE | {"when": "runs('make'"}])
    assert governed.bash("make").decision == "deny"
    home.stop_processes()
    assert governed.bash("make").decision == "deny"
    assert home.json("status")["degraded"]
    checked = home.cli("policy", "validate", check=False)
    assert checked.returncode == 1
    assert ", blockedActions[0].when: column 12" in checked.stdout
    mistyped = NO_MAKE | {"tool": "Bsh"}
    wide = NO_MAKE | {"id": "wide", "tool": "\uff22\uff41\uff53\uff48"}
    set_policy(home, disabledRules=["git.force-psuh"], blockedActions=[mistyped, wide])
    assert governed.bash("make").decision == "pass"
    warnings = home.cli("policy", "validate").stdout
    assert "names no known rule" in warnings and "meant to be 'Bash'" in warnings
    assert "blockedActions[1].tool" in warnings


def test_the_starter_fits_its_schema_and_rules_switch_one_at_a_time(governed):
    home = governed.home
    home.cli("policy", "off", "git")
    home.cli("policy", "on", "git.stash-drop")
    assert governed.bash("git push -f").decision == "pass"
    assert governed.bash("git stash drop").decision == "ask"
    states = {rule["id"]: rule["enabled"] for rule in home.json("policy", "rules")["rules"]}
    assert states["git.stash-drop"] and not states["git.force-push"]
    home.cli("policy", "on", "git")
    assert governed.bash("git push -f").decision == "ask"
    assert home.cli("policy", "off", "nothing", check=False).returncode == 1
    policy = json.loads((home.config / "policy.json").read_text())
    jsonschema.validate(policy, json.loads((home.config / policy["$schema"]).read_text()))


def test_a_repository_adds_rules_from_any_folder_and_cannot_loosen(governed, project):
    theirs = {"blockedActions": [NO_MAKE], "disabledRules": ["git"]}
    write_files(project, {".ledger-gate/policy.json": theirs})
    for folder in (project, project / "src"):
        session = governed.home.session(folder, LEDGER_GATE_MODE="off")
        assert session.bash("make").decision == "deny"
        assert session.bash("git push -f").decision == "ask"
    assert governed.bash("make").decision == "pass"
    assert "cannot loosen" in governed.home.cli("policy", "validate", cwd=project).stdout

    write_files(project, {".ledger-gate/policy.json": "<<<<<<< a merge went wrong"})
    governed.home.stop_processes()
    assert session.bash("make").decision == "deny"
    assert governed.home.json("status")["degraded"]
    write_files(project, {".ledger-gate/policy.json": {}})
    assert session.bash("make").decision == "pass"
    assert not governed.home.json("status")["degraded"]


def test_under_a_team_the_user_can_only_add(governed):
    home = governed.home
    theirs = NO_MAKE | {"id": "theirs", "when": "runs('cmake')"}
    team = {"blockedActions": [theirs], "disabledRules": ["git.stash-drop"]}
    write_files(home.state, {"team/policy.json": team})
    set_policy(home, blockedActions=[NO_MAKE], disabledRules=["git.force-push"])
    commands = ("git stash drop", "git push -f", "make")
    assert [governed.bash(command).decision for command in commands] == ["pass", "ask", "deny"]
    assert "in the team's policy" in home.cli("check", "git push -f").stdout
    assert "set by your team" in home.cli("policy", "off", "git", check=False).stderr
    lifted = {"id": "mine", "rule": "theirs", "when": "cmd == 'make'"}
    set_policy(home, disabledRules=["theirs", "thiers", "git"], exceptions=[lifted])
    warnings = home.cli("policy", "validate").stdout
    assert warnings.count("'theirs' is set by your team") == 2
    assert "'git' is set by your team" in warnings
    assert "'thiers' names no known rule" in warnings


def test_only_what_a_person_typed_is_screened(governed):
    screens = [{"id": "acme", "pattern": "Project Acme", "reason": "Under NDA."}]
    lenses = [{"id": "sql", "when": r"\bsql\b", "text": "Use parameters."}]
    set_policy(governed.home, blockedPrompts=screens, lenses=lenses)
    blocked = governed.prompt("Tell me about project\nACME")
    assert blocked.decision == "deny" and "Under NDA." in blocked.reason
    assert "Use parameters." in governed.prompt("Write some SQL").context
    assert "Use parameters." not in governed.prompt("Install mysql").context
    for tag in ("<task-notification>", '<agent-message from="a">'):
        answer = governed.prompt(f"{tag} Project Acme needs sql")
        assert (answer.decision, answer.context) == ("pass", "")
    assert "Tell me" not in json.dumps(governed.home.decisions())


def test_backtest_shows_what_would_change(governed, tmp_path):
    for command in ("make", "make", "ls", "git push -f"):
        governed.bash(command)
    governed.read("README.md")
    rules = [
        NO_MAKE,
        {"id": "no-readme", "tool": "Read", "when": "path glob '*.md'", "decision": "defer"},
        {"id": "no-todo", "tool": "Write", "when": "content ~= 'TODO'"},
    ]
    write_files(tmp_path, {"new.json": {"blockedActions": rules, "disabledRules": ["git"]}})
    result = governed.home.json("policy", "backtest", tmp_path / "new.json")
    changes = [(c["before"], c["after"], c["calls"]) for c in result["changes"]]
    assert changes == [("pass", "ask", 1), ("ask", "pass", 1), ("pass", "deny", 2)]
    assert (result["calls"], result["untested_rules"]) == (5, ["no-todo"])
    assert governed.bash("make").decision == "pass"
    in_force = governed.home.config / "policy.json"
    in_force.write_bytes((tmp_path / "new.json").read_bytes())
    assert "5 of 6 calls would change" in governed.home.cli("policy", "backtest", in_force).stdout
    assert governed.bash("make").decision == "deny"  # which leaves its earlier verdicts as they are
    assert "5 of 7 calls would change" in governed.home.cli("policy", "backtest", in_force).stdout


def test_backtest_of_an_unchanged_policy_ignores_changed_files(installed, project):
    installed.cli("enable")
    session = installed.session(project, LEDGER_GATE_MODE="off")
    assert session.bash("git reset --hard").decision == "pass"
    write_files(project, {"README.md": "A person's new work.\n"})
    assert session.bash("git reset --hard").decision == "ask"
    result = installed.json("policy", "backtest", installed.config / "policy.json")
    assert (result["calls"], result["changes"]) == (2, [])


def test_the_real_client_obeys(client, installed, project):
    installed.cli("enable")
    set_policy(
        installed,
        blockedActions=[{"id": "no-touch", "tool": "Bash", "when": "runs('touch')"}],
        blockedPrompts=[{"id": "acme", "pattern": "acme"}],
        lenses=[{"id": "care", "when": "billing", "text": "Money is counted in cents."}],
    )
    off = {"LEDGER_GATE_MODE": "off"}
    script = [use("Bash", command="sh -c 'touch denied'"), use("Bash", command="mkdir allowed")]
    run = client(script, prompt="Fix billing.", allow=["Bash"], env=off)
    assert run.main.failures == [True, False] and "no-touch" in run.main.results[0].text
    assert not (project / "denied").exists() and (project / "allowed").exists()
    assert run.main.saw("Money is counted in cents.")
    blocked = client(["Hello."], prompt="Describe acme.", env=off)
    assert not blocked.main.saw("Describe acme.")


def test_the_managed_export_holds_in_the_real_client(client, installed, project, tmp_path):
    set_policy(
        installed,
        blockedActions=[
            {"id": "text", "tool": "Bash", "when": "cmd ~= 'touch one'"},
            {"id": "parsed", "tool": "Bash", "when": "runs('touch two -c')"},
            {"id": "file", "tool": "Write", "when": "path glob '*.lock'"},
            {"id": "part", "tool": "Read", "when": "path ~= 'billing'"},
            {"id": "regex", "tool": "Bash", "when": "cmd matches 'touch t.ree'"},
        ],
    )
    export = installed.json("policy", "export-managed")
    unexpressed = {item["rule"] for item in export["unexpressed"]}
    assert "regex" in unexpressed and unexpressed.isdisjoint({"text", "parsed", "file", "part"})
    settings = export["settings"]
    assert settings["allowManagedHooksOnly"] and settings["allowManagedPermissionRulesOnly"]
    assert settings["permissions"]["disableBypassPermissionsMode"] == "disable"
    assert settings["hooks"] == json.loads(installed.settings_file.read_text())["hooks"]

    # The exported file is now the only wiring. With the guard off its permission rules decide.
    installed.cli("disable", "guard")
    installed.cli("policy", "export-managed", "--any-user", "-o", tmp_path / "managed.json")
    installed.settings_file.write_text("{}")
    options = {
        "allow": ["Bash", "Write", "Read"],
        "arguments": ["--settings", tmp_path / "managed.json"],
        "env": {"LEDGER_GATE_MODE": "off"},
    }
    script = [
        use("Bash", command="/usr/bin/touch one"),
        use("Bash", command="touch two -c"),
        use("Write", file_path=str(project / "src/a.lock"), content=""),
        use("Read", file_path=str(project / "src/billing.py")),
        use("Bash", command="touch three"),
    ]
    assert client(script, **options).main.failures == [True, True, True, True, False]
    installed.cli("enable")
    assert "regex" in client(script[-1:], **options).main.results[0].text
