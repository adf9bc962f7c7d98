"""The real client as a person meets it: in a terminal, where it can ask."""

import pytest

from tests.support.home import QUERY_TOOL, write_files
from tests.support.model import use
from tests.support.terminal import ENTER, ESCAPE, interactive_client

pytestmark = pytest.mark.client


def test_an_ask_shows_its_reason_and_the_persons_answer_is_obeyed_and_recorded(installed, project):
    rule = {"id": "touch", "tool": "Bash", "when": "runs('touch')", "decision": "ask"}
    reads = {"id": "reads", "tool": "Read", "decision": "ask", "reason": "Private?"}
    policy = {"blockedActions": [rule | {"reason": "Sure?"}, reads]}
    write_files(installed.config, {"policy.json": policy})
    touches = [use("Bash", command=f"touch {name}") for name in ("approved", "refused")]
    read = use("Read", file_path=str(project / "src/app.py"))  # no hook runs after it
    script = [use(QUERY_TOOL, query="InvoiceBuilder"), read, *touches, "Stopped."]
    with interactive_client(installed, project, script, allow=["Bash"]) as terminal:
        terminal.wait_for("Private?")
        terminal.answer(ENTER, until=lambda: terminal.shows("Sure?"))
        assert not (project / "approved").exists()
        terminal.answer(ENTER, until=(project / "approved").exists)
        terminal.wait_for("touch refused")
        terminal.wait_for("Sure?")
        terminal.answer(ESCAPE, until=lambda: terminal.shows("Interrupted"))
        terminal.press("Leave it.")
        terminal.wait_for("Leave it.")
        terminal.answer(ENTER, until=lambda: terminal.main.saw("Leave it."))
    assert terminal.main.failures == [False, False, False, True]
    assert not (project / "refused").exists()
    asks = installed.decisions("--verdict", "ask")
    assert [row["answer"] for row in asks] == ["approved", "approved", "not-approved"]
    assert [stop["subject"] for stop in installed.json("status")["stopped"]] == ["touch refused"]
    assert installed.json("health")["status"] == "healthy"
