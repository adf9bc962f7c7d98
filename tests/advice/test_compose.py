import json

import pytest

from tests.advice.servers import ChatServer

pytestmark = pytest.mark.in_process


def test_the_prompt_wraps_the_task_with_lens_model_and_personas(installed, project):
    composed = installed.json("compose", "checkout is slow when we load the api keys", cwd=project)
    assert (composed["category"], composed["model"]) == ("perf", "sonnet")
    assert (composed["questions"], composed["pointers"], composed["notes"]) == ([], [], [])
    parts = ["checkout is slow", composed["lenses"][0], "Use sonnet", "> You make software faster"]
    assert all(part in composed["prompt"] for part in parts)


def test_the_strongest_model_does_not_escalate_to_itself(installed, write_config):
    write_config(routing_table={"buckets": {"security": {"model": "fable"}}})
    task = "fix the XSS in the login form"
    for command in ("route", "compose"):
        assert installed.cli(command, task).stdout.count("fable") == 1


def test_a_screen_ends_it_before_any_model_is_asked(installed, write_config):
    screen = {"id": "no-zebras", "pattern": "zebra", "reason": "No zebras."}
    with ChatServer() as server:
        classifier = {"enabled": True, "baseUrl": server.url}
        write_config(policy={"blockedPrompts": [screen], "classifier": classifier})
        finished = installed.cli("compose", "a slow Zebra", "--json", check=False)
    composed = json.loads(finished.stdout)
    assert (finished.returncode, composed["blocked"], composed["rule"]) == (1, True, "no-zebras")
    assert (composed["prompt"], composed["personas"], server.requests) == ("", [], [])


def test_pointers_name_places_and_hold_no_code(installed, project):
    installed.cli("index", cwd=project)
    composed = installed.json("compose", "speed up total_due", "--pointers", "--root", project)
    assert composed["pointers"][0]["call"] == 'orient_me("src/billing.py")'
    assert "InvoiceBuilder.total_due" in composed["prompt"]
    assert "return 0" not in json.dumps(composed)
    installed.configure(advice={"compose": {"pointers": True}})
    assert installed.json("compose", "speed up total_due", cwd=project)["pointers"]
    assert installed.json("compose", "paint the zebra", cwd=project)["pointers"] == []


def test_questions_come_from_the_model_and_fail_open(installed, write_config):
    with ChatServer({"category": "perf"}, {"questions": ["How\nslow?", " "]}, 500, 500) as server:
        classifier = {"enabled": True, "baseUrl": server.url, "timeoutMs": 5000}
        write_config(policy={"classifier": classifier})
        assert "## Settle first\n\n- How slow?\n\n" in installed.cli("compose", "brrr").stdout
        failed = installed.cli("compose", "update the readme")
    assert "docs task" in failed.stdout and "HTTP 500" in failed.stderr
