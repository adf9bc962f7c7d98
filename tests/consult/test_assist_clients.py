"""`assist` in the real clients."""

import pytest

from tests.consult.test_assist import FILES, PLACE, TASK
from tests.support.home import make_project
from tests.support.model import use
from tests.support.other_clients import RIGS

pytestmark = pytest.mark.client
CODE = "int(parcel.weight)"


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "project", FILES)


def test_a_session_goes_from_prompt_to_edit_with_no_denial(client, installed, project):
    installed.cli("mode", "assist")
    file = str(project / PLACE)
    script = [
        use("Read", file_path=file),
        use("Edit", file_path=file, old_string="int(", new_string="round("),
        use("Agent", description="Review", subagent_type="Explore", prompt=f"Review: {TASK}"),
        "Done.",
    ]
    run = client(script, {"Review:": ["Fine."]}, prompt=TASK, allow=["Edit"])
    assert CODE in str(run.main.requests[0])
    assert run.subagents["Review:"].saw("round(parcel.weight)")
    assert not run.main.failures
    assert installed.decisions("--verdict", "deny") == []


@pytest.mark.parametrize("name", RIGS)
def test_other_clients_are_handed_the_answer(name, prebuilt_home, project):
    rig = RIGS[name]
    rig.put_on_path(prebuilt_home)
    prebuilt_home.installer("--apply", "--client", name, "--mode", "assist")
    script = [rig.shell("cat src/app.py"), "Done."]
    agent = rig.run(prebuilt_home, project, script, prompt=TASK).main
    assert CODE in str(agent.requests[0])
    assert "return a + b" in agent.results[0].text
