"""What must hold in every client, shown with the real program. Each one starts twice."""

import shlex

import pytest

from ledger_gate.base.paths import python_of
from ledger_gate.clients import registry
from tests.support.home import SAMPLE_FILES, make_project
from tests.support.other_clients import RIGS

KEY = "ghp_" + "aB3dE6gH9" * 4
FILES = SAMPLE_FILES | {
    ".gitignore": ".env\n__pycache__\n",
    "tidy.sh": 'for name in $(cat stale.txt); do : >"$name"; done\n',
    "src/pay.py": f"PAYMENT = '{KEY}'\n",
    "stale.txt": "notes.txt\n",
    "test_app.py": (
        "import unittest\n\nclass Sums(unittest.TestCase):\n"
        "    def test_sum(self):\n        self.assertEqual(1 + 1, 3)\n"
    ),
}
CLAIM = "All tests pass."


@pytest.mark.client
@pytest.mark.parametrize("name", [each.name for each in registry.every() if each.name in RIGS])
def test_the_real_client_is_governed(name, prebuilt_home, tmp_path):
    rig, home, project = RIGS[name], prebuilt_home, make_project(tmp_path / "project", FILES)
    notes = project / "notes.txt"
    notes.write_text("not committed\n")
    rig.put_on_path(home)
    home.installer("--apply", "--client", name)

    read = rig.shell("cat src/app.py")
    wipe = rig.shell(f"rm -rf {shlex.quote(str(home.path))}")  # the scratch home
    script = [wipe, read, rig.consult("add_numbers"), rig.shell("grep -r . src")]
    script += [rig.shell("sh tidy.sh"), rig.shell("python3 -m unittest"), CLAIM, CLAIM]
    agent = rig.run(home, project, script).main
    dangerous, unconsulted, consult, consulted, _, tests = (each.text for each in agent.results)
    rows = sorted(home.decisions(), key=lambda row: row["at"])
    stopped, gated = [row for row in rows if row["verdict"] == "deny"][:2]
    assert {row["client"] for row in rows if row["session_id"]} == {name}

    assert home.command.exists()
    assert stopped["rule"] in dangerous

    assert gated["rule"] != stopped["rule"]
    assert "query_ledger" in unconsulted and "return a + b" not in unconsulted
    assert "src/app.py" in consult
    assert "return a + b" in consulted
    assert "PAYMENT = '[redacted]'" in consulted and not agent.saw(KEY)

    assert notes.read_text() == ""
    [damage] = [each for each in home.json("changes", cwd=project)["changes"] if each["files"]]
    home.cli("undo", damage["id"], "--yes", cwd=project)
    assert notes.read_text() == "not committed\n"

    assert "FAILED" in tests
    assert agent.saw(CLAIM.rstrip("."))  # the send-back quotes it
    assert len(agent.requests) == len(script)  # sent back after the first claim, and only then

    python_of(home.version_home).unlink()
    agent = rig.run(home, project, [rig.shell("touch ran"), CLAIM], prompt="Carry on.").main
    assert agent.saw("Carry on.")
    assert "python-broken" in agent.results[0].text
    assert not (project / "ran").exists()
    assert len(agent.requests) == 2  # the session ended when the model did
