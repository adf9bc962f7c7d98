"""A call is stopped with nobody there, is allowed later, and then runs: in the real clients."""

import re
from functools import partial

import pytest

from tests.support.client import run_client
from tests.support.home import write_files
from tests.support.model import use
from tests.support.other_clients import RIGS

RULE = {"id": "ask-first", "tool": "Bash", "when": "program == 'touch'", "decision": "defer"}


def stop_allow_run(home, project, run, shell):
    """Returns what the agent was told at the stop, and the stop."""
    write_files(home.config, {"policy.json": {"blockedActions": [RULE | {"reason": "Ask."}]}})
    home.cli("mode", "advisory")
    call = shell("touch ran")
    [told] = run([call]).main.results
    [stop] = home.json("report")["stopped"]
    assert not (project / "ran").exists()
    home.cli("allow", stop["id"], "--yes")
    run([call])
    assert (project / "ran").exists()
    assert home.json("status")["waiting"] == 0
    return told.text, stop


@pytest.mark.client
def test_in_a_client_that_asks(installed, project, claude_binary):
    run = partial(run_client, installed, project, allow=["Bash"])
    _, stop = stop_allow_run(installed, project, run, lambda text: use("Bash", command=text))
    assert (stop["client"], stop["answer"]) == ("claude", "not-approved")


@pytest.mark.client
def test_a_client_that_cannot_ask_names_the_command(prebuilt_home, project):
    rig, home = RIGS["codex"], prebuilt_home
    rig.put_on_path(home)
    home.installer("--apply", "--client", "codex")
    told, stop = stop_allow_run(home, project, partial(rig.run, home, project), rig.shell)
    assert re.findall(r"ledger-gate allow (\d+)", told) == [str(stop["id"])]
    assert stop["client"] == "codex"
