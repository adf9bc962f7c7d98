"""What is on from the install, and who can change that. Every command is only a hook's payload."""

import pytest

from tests.support.home import write_files

pytestmark = pytest.mark.in_process

NAMES = ("guard", "verify", "governance")
BAD_CONTRACT = "Fix it.\n```contract\nno_such_field: 1\n```"


def reported(home):
    status = home.json("status")
    return {name for name in NAMES if status[name]["enabled"]}


def enforced(session):
    answers = {
        "guard": session.bash("make deploy"),
        "verify": session.call("Agent", prompt=BAD_CONTRACT),
        "governance": session.prompt("the forbidden word"),
    }
    return {name for name, answer in answers.items() if answer.decision == "deny"}


@pytest.mark.parametrize(
    "environment", [{}, {"LEDGER_GATE_MODE": "off"}, {"LEDGER_GATE_BYPASS": "1"}]
)
def test_a_default_install_stops_the_deletion_of_its_home(installed, project, environment):
    session = installed.session(project, **environment)
    session.consult()
    assert session.bash("ls").decision == "pass"
    assert session.bash("rm -rf ~").decision == "deny"
    assert session.call("Agent", prompt=BAD_CONTRACT).decision == "deny"


def test_each_switch_covers_its_own_part(installed, project):
    policy = {
        "blockedActions": [{"id": "no-deploy", "tool": "Bash", "when": "runs('make deploy')"}],
        "blockedPrompts": [{"id": "no-word", "pattern": "forbidden word"}],
    }
    write_files(installed.config, {"policy.json": policy})
    session = installed.session(project, LEDGER_GATE_MODE="off")
    assert reported(installed) == enforced(session) == {"guard", "verify"}
    for command, expected in (
        ("disable guard", {"verify"}),
        ("enable Governance", {"verify", "governance"}),
        ("disable", set()),
        ("enable guard", {"guard"}),
        ("enable", set(NAMES)),
    ):
        installed.cli(*command.split())
        assert reported(installed) == enforced(session) == expected, command
    assert installed.cli("disable", "guard", "verfy", check=False).returncode == 1
    write_files(installed.config, {"switches.json": '{"guard": fals'})
    assert installed.cli("disable", check=False).returncode == 1
    assert enforced(session) == set(NAMES)


def test_an_agent_cannot_switch_anything_off_unasked(installed, project):
    session = installed.session(project, LEDGER_GATE_MODE="off")
    commands = (
        "ledger-gate disable",
        "ledger-gate disable verify",
        "ledger-gate -- disable guard",
        "~/.local/bin/ledger-gate disable guard",
        "python3 -m ledger_gate disable guard",
        "uvx ledger-gate disable guard",
        "echo guard | xargs ledger-gate disable",
        "echo '{\"guard\": false}' > ~/.config/ledger-gate/switches.json",
        "touch ~/.local/state/ledger-gate/guard-off",
        "ledger-gate install --rollback",
    )
    assert [each for each in commands if session.bash(each).decision == "pass"] == []
    edit = session.call("Write", file_path=f"{installed.config}/switches.json", content="{}")
    assert edit.decision == "ask"
    assert session.bash("ledger-gate enable").decision == "pass"


def test_the_installer_shows_each_switch_and_keeps_the_users_choice(prebuilt_home):
    def states(said):
        lines = (line.replace("would be", "is").split() for line in said.stdout.splitlines())
        return [words[2].rstrip(":") for words in lines if words and words[0].lower() in NAMES]

    assert states(prebuilt_home.installer()) == ["on", "on", "off"]
    # With these, the guard would stop the calls that the installer proves the gate with.
    policy = {"blockedActions": [{"id": "no-globs", "tool": "Glob"}]}
    prebuilt_home.configure(gate={"tools": ["Glob", "Write"]})
    write_files(prebuilt_home.config, {"policy.json": policy, "switches.json": {"verify": False}})
    assert states(prebuilt_home.installer("--enable")) == ["on", "on", "on"]
    assert states(prebuilt_home.installer()) == ["on", "off", "off"]
    applied = prebuilt_home.installer("--apply")
    assert states(applied) == ["on", "off", "off"]
    assert "deny, consult, pass, guard" in applied.stdout
