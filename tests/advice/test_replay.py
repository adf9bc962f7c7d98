import itertools
import json
import signal
import subprocess
import threading

import pytest

from ledger_gate.advice.replay.boundaries import wilson_interval
from tests.advice.servers import PlantedModels, api_error
from tests.audit.journal_rows import journal_of
from tests.support.home import wait_until
from tests.support.model import text

pytestmark = pytest.mark.in_process

# Of 7 cases, how many each model gets right. Six reach the threshold of 0.85.
PLANTED = {
    "docs": {"haiku": 6, "sonnet": 7, "opus": 7},
    "sql": {"haiku": 5, "sonnet": 5, "opus": 6},
    "security": {"haiku": 1, "sonnet": 3, "opus": 5},
}


@pytest.fixture
def sample(installed, project, tmp_path):
    def take(categories=("docs",), cases=2):
        lines = (
            json.dumps({"task": f"{category} case {number}", "category": category})
            for category in categories
            for number in range(cases)
        )
        (tmp_path / "tasks.jsonl").write_text("\n".join(lines))
        return installed.json("replay", "sample", "--tasks", tmp_path / "tasks.jsonl", cwd=project)

    return take


def run(home, server, *arguments):
    finished = home.cli(
        "replay", "run", "--yes", "--json", *arguments, env=server.environment, check=False
    )
    status = json.loads(finished.stdout)
    assert finished.returncode == (status["state"] != "done")
    return status


def begin(home, server, *arguments):
    return subprocess.Popen(
        [home.command, "replay", "run", "--yes", *arguments],
        env=home.environment | server.environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def record(home):
    evidence = home.json("replay", "boundaries", "--dry-run")["evidence"]
    return {(one["category"], one["model"]): (one["passed"], one["samples"]) for one in evidence}


@pytest.mark.install
def test_planted_rates_survive_rate_limits_and_a_kill(installed, sample, write_config):
    outdated = {"model": "haiku", "confidence": 1, "samples": 5}
    write_config(routing_table={"buckets": {"ui": {"model": "opus"}, "security": outdated}})
    assert sample(PLANTED, 7)["estimate"]["modelRuns"] == 63
    calls, held, killed = itertools.count(), [], threading.Event()

    def interfere(step):
        number = next(calls)
        if number > 90 and not killed.is_set():
            held.append(step)
            killed.wait()
            return api_error(500)
        if number < 8:
            return api_error(429, "rate_limit_error")
        return api_error(429 if number % 2 else 529) if number % 9 == 4 else None

    with PlantedModels(PLANTED, interfere) as server:
        process = begin(installed, server)
        wait_until(lambda: len(held) == 4, 120)
        assert installed.json("replay", "status")["state"] == "running"
        second = installed.cli("replay", "run", "--yes", env=server.environment, check=False)
        assert "running already" in second.stderr
        process.kill()
        process.wait()
        killed.set()
        halfway = installed.json("replay", "status")
        assert halfway["state"] == "interrupted" and 0 < halfway["done"] < 63
        assert run(installed, server)["done"] == 63
    assert installed.json("replay", "estimate")["modelRuns"] == 0

    assert len(server.paid) == 63 * 3 and set(server.paid.values()) == {1}
    sent = [request.json for request in server.requests]
    judged = json.dumps([one["messages"] for one in sent if "output_config" in one])
    assert not any(name in judged.lower() for name in ("haiku", "sonnet", "opus"))
    assert record(installed) == {
        (category, model): (right, 7)
        for category in PLANTED
        for model, right in PLANTED[category].items()
    }
    assert "6/7     86%   49%-97%" in installed.cli("replay", "boundaries").stdout
    measured = {"confidence": 0.8571, "samples": 7}
    assert json.loads((installed.config / "routing_table.json").read_text())["buckets"] == {
        "ui": {"model": "opus"},
        "docs": {"model": "haiku", "escalationModel": "sonnet", **measured},
        "sql": {"model": "opus", "escalationModel": "fable", **measured},
    }
    assert installed.json("route", "update the readme")["model"] == "haiku"
    looser = installed.json("replay", "boundaries", "--threshold", "0.7")
    assert looser["buckets"]["sql"]["model"] == "haiku"
    assert installed.json("replay", "boundaries", "--min-samples", "8")["buckets"] == {}


def test_nothing_is_spent_without_a_key_a_confirmation_and_a_price(installed, sample):
    sample()
    with PlantedModels() as server:
        keyless = {"ANTHROPIC_BASE_URL": server.url}
        for arguments, env, complaint in [
            (["--yes"], keyless, "ANTHROPIC_API_KEY"),
            ([], server.environment, "--yes"),
            (["--yes", "--models", "haiku,claude-opus-9"], server.environment, "known price"),
            (["--yes", "--budget", "nan"], server.environment, "above 0"),
        ]:
            finished = installed.cli("replay", "run", *arguments, env=env, check=False)
            assert finished.returncode == 1 and complaint in finished.stderr
    assert server.requests == []


def test_the_budget_is_never_passed(installed, sample):
    sample(cases=7)
    with PlantedModels() as server:
        server.usage = {"input_tokens": 2000, "output_tokens": 4000}  # $0.088 on opus
        status = run(installed, server, "--models", "opus", "--budget", "0.5")
    assert status["state"] == "stopped" and "budget" in status["message"]
    assert status["spentUsd"] == pytest.approx(0.44) and server.paid.total() == 5


def test_a_failure_of_the_api_or_the_judge_is_no_failed_answer(installed, sample):
    sample(cases=3)
    with PlantedModels() as server:
        failures = {
            ("answer", "docs case 1"): api_error(500),
            ("judge", "docs case 2"): server.message([text("No.")], "refusal"),
        }
        server.interfere = lambda step: failures.get(step[:2])
        status = run(installed, server, "--models", "haiku")
        assert (status["state"], status["done"], status["errors"]) == ("stopped", 1, 2)
        assert record(installed) == {("docs", "haiku"): (1, 1)}
        failures.clear()
        run(installed, server, "--models", "haiku")
    assert record(installed) == {("docs", "haiku"): (3, 3)} and set(server.paid.values()) == {1}


@pytest.mark.parametrize(
    ("ending", "limits"), [("max_tokens", [4096, 16_384]), ("refusal", [4096])]
)
def test_a_reply_that_is_cut_off_or_refused_is_no_failed_answer(installed, sample, ending, limits):
    sample(cases=1)
    with PlantedModels() as server:
        server.interfere = lambda step: step[0] == "answer" and server.message([text("It")], ending)
        assert ending in run(installed, server, "--models", "claude-sonnet-5-6")["message"]
        assert [one.json["max_tokens"] for one in server.requests[1:]] == limits
        assert record(installed) == {}
        server.interfere = lambda step: None
        run(installed, server, "--models", "sonnet")
    assert record(installed) == {("docs", "sonnet"): (1, 1)} and set(server.paid.values()) == {1}


def test_publishing_spares_pins_and_routes_that_few_samples_speak_against(
    installed, sample, write_config
):
    buckets = {"docs": {"model": "opus"}, "sql": {"model": "haiku", "samples": 20}}
    write_config(routing_table={"buckets": buckets})
    sample(("docs", "sql", "ui"), cases=1)
    with PlantedModels({"sql": {"haiku": 0}}) as server:
        run(installed, server, "--models", "haiku")
    found = installed.json("replay", "boundaries")
    assert (found["changes"], found["pinned"]) == ([], ["docs"])
    assert json.loads((installed.config / "routing_table.json").read_text())["buckets"] == buckets
    changes = installed.json("replay", "boundaries", "--min-samples", "1")["changes"]
    after = {one["after"]["category"]: one["after"]["model"] for one in changes}
    assert after == {"sql": "sonnet", "ui": "haiku"}


def test_a_refused_key_ends_the_run_at_once(installed, sample):
    sample(cases=7)
    with PlantedModels(interfere=lambda step: api_error(401, "authentication_error")) as server:
        assert "401" in run(installed, server)["message"]
    assert len(server.requests) == 1 and record(installed) == {}


def test_a_model_that_never_stops_searching_fails_without_a_judge(installed, sample):
    sample(cases=1)
    call = {"type": "tool_use", "id": "toolu_1", "name": "no_such_tool", "input": {}}
    with PlantedModels() as server:
        server.respond = lambda request: server.message([call], "tool_use")
        run(installed, server, "--models", "haiku")
    assert [one.json["tool_choice"]["type"] for one in server.requests] == ["auto"] * 7 + ["none"]
    assert record(installed) == {("docs", "haiku"): (0, 1)}


@pytest.mark.install
def test_an_interrupt_keeps_the_reply_under_way(installed, sample):
    sample()

    def interfere(step):
        if not server.paid:
            process.send_signal(signal.SIGINT)

    with PlantedModels(interfere=interfere) as server:
        process = begin(installed, server, "--models", "haiku")
        process.wait()
        assert "asked to stop" in installed.json("replay", "status")["message"]
        assert run(installed, server, "--models", "haiku")["state"] == "done"
    assert set(server.paid.values()) == {1}


@pytest.mark.install
@pytest.mark.parametrize("api_hangs", [False, True])
def test_a_detached_run_outlives_its_starter_and_can_be_stopped(installed, sample, api_hangs):
    sample(cases=7)
    start = "from ledger_gate.advice.replay import background, plan\n"
    start += "print(background.start(plan.make_plan()).state)"
    python = next(installed.version_home.glob("*/bin/python"))
    with PlantedModels(interfere=lambda step: not server.released.wait()) as server:
        assert installed.run(python, "-Ic", start, env=server.environment).stdout == "running\n"
        wait_until(lambda: server.requests)
        installed.cli("replay", "stop")
        assert installed.json("replay", "status")["stopping"]
        if api_hangs:
            installed.cli("replay", "stop", "--now")
        else:
            server.released.set()
        wait_until(lambda: installed.json("replay", "status")["state"] == "stopped")
    assert "asked to stop" in installed.json("replay", "status")["message"]


def test_the_sample_takes_distinct_recorded_queries_from_each_category(installed, session, project):
    assert "--tasks" in installed.cli("replay", "sample", check=False).stderr
    for query in ("where is main", "Where is  MAIN", "who calls add", "what is total_due"):
        session.consult(query=query)
    command = {"command": "ledger-gate query --limit 3 'the slow importer' --json"}
    session.fire("PostToolUse", tool_name="Bash", tool_input=command, tool_response={})
    assert "too few for: general, perf" in installed.cli("replay", "sample").stdout
    found = installed.json("replay", "sample", "--n", "2")
    assert [(one["category"], one["count"]) for one in found["clusters"]] == [
        ("general", 3),
        ("perf", 1),
    ]
    assert [one["category"] for one in found["tasks"]] == ["perf", "general"]
    assert (found["tasks"][0]["task"], found["tasks"][0]["root"]) == (
        "the slow importer",
        str(project),
    )


def test_a_sample_from_a_file_is_not_swapped_for_recorded_queries(installed, session, sample):
    session.consult()
    sample(cases=2)
    assert installed.json("replay", "estimate", "--n", "25")["tasks"] == 2
    assert installed.json("replay", "estimate", "--n", "1", "--models", "haiku")["modelRuns"] == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", b"\xef\xbb\xbf# mine\r\n\r\n fix a \r\nfix b\r\nfix a"),
        ("a.jsonl", b'"fix a"\n\n{"task": "fix b", "category": "General"}\n'),
        ("a.json", b'[\n"fix a",\n{"task": "fix b"}]'),
    ],
)
def test_task_files(installed, project, name, content):
    (project / name).write_bytes(content)
    found = installed.json("replay", "sample", "--tasks", name, cwd=project)
    assert sorted(one["task"] for one in found["tasks"]) == ["fix a", "fix b"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b'"fine"\n{"task": ', "line 2: not valid JSON"),
        (b'{"task": "a", "category": "db"}', "line 1: 'db' is no category"),
        (b'{"task": "a", "root": "gone"}', "is no folder"),
        ('"a"'.encode("utf-16"), "not UTF-8"),
        (b"\n", "holds no tasks"),
    ],
)
def test_a_bad_task_file_is_refused_with_its_place(installed, project, content, complaint):
    (project / "a.jsonl").write_bytes(content)
    finished = installed.cli("replay", "sample", "--tasks", project / "a.jsonl", check=False)
    assert finished.returncode == 1 and complaint in finished.stderr


@pytest.mark.install
def test_texts_expire_with_the_journal_and_verdicts_stay(installed, sample):
    sample()
    with journal_of(installed) as database:
        database.execute("UPDATE replay_sample SET at = 1")
        database.executemany(
            "INSERT INTO replay_attempts VALUES ('a', ?, 'docs', 1, '[]', 0, 0, 0, 0, ?, 0)",
            [("judged", 1), ("unfinished", None)],
        )
    installed.cli("daemon", "start")
    left = "SELECT model FROM replay_attempts UNION ALL SELECT task FROM replay_sample"
    with journal_of(installed) as database:
        wait_until(lambda: database.execute(left).fetchall() == [("judged",)])


def test_no_outcomes_publish_nothing(installed):
    assert installed.json("replay", "boundaries")["published"] is False


def test_wilson_intervals_match_published_values():
    assert wilson_interval(81, 263) == (0.255, 0.366)
    assert wilson_interval(0, 20) == (0, 0.161)
    assert wilson_interval(20, 20) == (0.839, 1)
