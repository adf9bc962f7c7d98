"""`assist` in the real clients."""

import pytest

from tests.consult.test_assist import FILES, PLACE, TASK
from tests.support.home import make_project
from tests.support.model import use
from tests.support.other_clients import RIGS

pytestmark = pytest.mark.client
CODE = "int(parcel.weight)"
REVIEW = f"Review: {TASK}"
DELEGATIONS = {
    "codex": [
        use("spawn_agent", message=REVIEW) | {"namespace": "multi_agent_v1"},
        RIGS["codex"].shell("sleep 5"),
    ],
    "copilot": [
        use(
            "task",
            description="d",
            prompt=REVIEW,
            agent_type="general-purpose",
            name="n",
            mode="sync",
        )
    ],
    "gemini": [use("invoke_agent", agent_name="generalist", prompt=REVIEW)],
    "opencode": [use("task", subagent_type="general", description="d", prompt=REVIEW)],
}


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "project", FILES)


def test_a_session_goes_from_prompt_to_edit_with_no_denial(client, installed, project):
    installed.cli("mode", "assist")
    file = str(project / PLACE)
    script = [
        use("Read", file_path=file),
        use("Edit", file_path=file, old_string="int(", new_string="round("),
        use("Agent", description="Review", subagent_type="Explore", prompt=REVIEW),
        "Done.",
    ]
    run = client(script, {"Review:": ["Fine."]}, prompt=TASK, allow=["Edit"])
    assert CODE in str(run.main.requests[0])
    assert run.subagents["Review:"].saw("round(parcel.weight)")
    assert not any(run.main.failures)
    assert installed.decisions("--verdict", "deny") == []


@pytest.mark.parametrize("name", RIGS)
def test_other_clients_are_handed_the_answer(name, prebuilt_home, project):
    rig = RIGS[name]
    rig.put_on_path(prebuilt_home)
    prebuilt_home.installer("--apply", "--client", name, "--mode", "assist")
    script = [rig.shell("cat src/app.py"), *DELEGATIONS[name], "Done."]
    run = rig.run(prebuilt_home, project, script, {"Review:": ["Fine."]}, prompt=TASK)
    assert CODE in str(run.main.requests[0])
    assert "return a + b" in run.main.results[0].text
    assert CODE in str(run.subagents["Review:"].requests[0])
