import pytest

from tests.advice.servers import UNUSABLE_PROXY, ChatServer

pytestmark = pytest.mark.in_process

SLOW = "optimise the slow zebra query"


def prompt_row(home):
    [row] = [one for one in home.decisions() if one["event"] == "UserPromptSubmit"]
    return row


def detail(home):
    return prompt_row(home)["detail"]


@pytest.mark.install
def test_a_prompt_gets_one_short_piece_of_advice_and_leaves_no_words(governed, session):
    assert session.prompt(SLOW).context == (
        "Subagent model for sql tasks: sonnet (escalate to opus).\n"
        "Consider wrapping sub-agents: SQL Optimiser (sql task); Performance Tuner (matches "
        "slow/optimise). See suggest_personas."
    )
    assert (detail(governed)["category"], detail(governed)["model_advised"]) == ("sql", "sonnet")
    files = (path for path in governed.state.rglob("*") if path.is_file())
    assert not any(b"zebra" in path.read_bytes() for path in files)


def test_a_thing_is_said_once_to_each_agent_until_its_context_is_lost(governed, session, project):
    advice = session.prompt(SLOW).context
    session.fire("SessionStart", source="resume")
    assert session.prompt("add an index for that query").json == {}
    assert session.prompt("the export is slow too").context == (
        "Subagent model for perf tasks: sonnet (escalate to opus)."
    )
    assert session.subagent().prompt(SLOW).context == advice
    assert governed.session(project).prompt(SLOW).context == advice
    for source in ("compact", "clear"):
        session.fire("SessionStart", source=source)
        assert [session.prompt(SLOW).context for _ in range(2)] == [advice, ""]
    assert governed.decisions()[-1]["detail"]["model_advised"] == "sonnet"


def test_nothing_is_said_when_nothing_fits_or_no_person_typed(governed, session):
    guesses = ("run the tests", "login is broken after the merge")
    injected = (f"<task-notification>{SLOW}", f"<agent-message>{SLOW}")
    for prompt in ("rename foo to bar", "", *guesses, *injected):
        assert session.prompt(prompt).json == {}


def test_nothing_is_said_while_governance_is_off(session):
    assert session.prompt(SLOW).json == {}


@pytest.mark.install
def test_the_running_daemon_follows_the_table(governed, session, write_config):
    governed.cli("daemon", "start")
    assert session.prompt("rename foo to bar everywhere").context == ""
    bucket = {"model": "haiku", "confidence": 0.9, "samples": 20}
    write_config(routing_table={"buckets": {"general": bucket}})
    assert session.prompt("yes, go on").context == ""
    assert "general tasks: haiku" in session.prompt("rename foo to bar everywhere").context
    write_config(routing_table={})
    assert "general tasks: sonnet" in session.prompt("rename foo to bar everywhere").context


def classifier(server, **settings):
    return {"classifier": {"enabled": True, "baseUrl": f"{server.url}/v1"} | settings}


@pytest.mark.install
def test_the_classifier_refines_outside_the_daemon(governed, project, write_config):
    with ChatServer({"category": " Perf"}) as server:
        write_config(policy=classifier(server, timeoutMs=5000))
        governed.cli("daemon", "start")
        session = governed.session(project, GROQ_API_KEY="groq-key", **UNUSABLE_PROXY)
        advice = session.prompt("make it go brrr, password=hunter22").context
    assert "Performance Tuner (perf task)" in advice
    assert prompt_row(governed)["via"] == "entrypoint"
    [request] = server.requests
    assert request.path == "/v1/chat/completions"
    assert request.headers["Authorization"] == "Bearer groq-key"
    sent = request.body.decode()
    assert "brrr" in sent and "hunter22" not in sent and "JSON" in sent


@pytest.mark.parametrize("reply", [429, b"<html>", b'{"choices": []}', {"category": "x"}, None])
def test_a_failing_classifier_leaves_the_fingerprint(governed, session, write_config, reply):
    with ChatServer(reply) as server:
        write_config(policy=classifier(server, timeoutMs=500))
        assert "sql task" in session.prompt(SLOW).context
    assert detail(governed)["classifier"].startswith("failed")


def test_the_classifier_is_off_until_enabled(governed, session, write_config):
    with ChatServer() as server:
        write_config(policy={"classifier": {"baseUrl": server.url}})
        assert "sql task" in session.prompt(SLOW).context
    assert server.requests == []
