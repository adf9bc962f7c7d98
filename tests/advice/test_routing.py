import pytest

pytestmark = pytest.mark.in_process

SQL = "rewrite this subquery as a join"


def routed(home, task=SQL):
    found = home.json("route", task)
    return found["model"], found["escalation_model"], found["confidence"], found["category"]


def test_a_fresh_install_routes_to_the_default(installed):
    assert routed(installed) == ("sonnet", "opus", 0, "sql")
    assert installed.cli("route", "-", input=SQL).stdout.startswith("sonnet: the default")


@pytest.mark.parametrize(
    ("bucket", "expected"),
    [
        ({"model": "haiku", "confidence": 0.9, "samples": 5}, ("haiku", "opus", 0.9)),
        ({"model": "haiku", "confidence": 1, "samples": 4}, ("sonnet", "opus", 0)),
        ({"escalationModel": "fable"}, ("sonnet", "fable", 0)),
        ({"escalationModel": "haiku"}, ("sonnet", "opus", 0)),
        ({}, ("sonnet", "opus", 0)),
        ({"model": "Opus"}, ("opus", "fable", 0)),
        (
            {"model": "claude-haiku-4-5", "escalationModel": "sonnet"},
            ("claude-haiku-4-5", "sonnet", 0),
        ),
    ],
)
def test_a_bucket_decides_unless_it_is_thin(installed, write_config, bucket, expected):
    write_config(routing_table={"buckets": {"sql": bucket}})
    assert routed(installed) == (*expected, "sql")


def test_a_measured_cheap_model_gets_no_wide_or_doubtful_task(installed, write_config):
    cheap = {"model": "haiku", "confidence": 1, "samples": 20}
    write_config(routing_table={"buckets": {"general": cheap, "docs": cheap}})
    for task, model, category in [
        ("where is the total computed?", "haiku", "general"),
        ("rewrite the replication protocol", "sonnet", "general"),
        ("rewrite the README", "haiku", "docs"),
        ("support markdown", "sonnet", "docs"),
    ]:
        assert routed(installed, task)[::3] == (model, category)


@pytest.mark.parametrize(
    ("buckets", "complaint"),
    [
        ({"sql": {"model": "--help"}}, "buckets.sql.model"),
        ({"sql": {"model": "opus", "escalationModel": "haiku"}}, "is weaker than opus"),
        ({"database": {"model": "opus"}}, "database"),
    ],
)
def test_a_bad_edit_is_named_and_the_last_good_table_holds(
    installed, write_config, buckets, complaint
):
    write_config(routing_table={"buckets": {"sql": {"model": "haiku"}}})
    routed(installed)
    write_config(routing_table={"buckets": buckets})
    finished = installed.cli("route", SQL)
    assert finished.stdout.startswith("haiku") and complaint in finished.stderr


def test_an_empty_task_is_refused(installed):
    finished = installed.cli("route", " ", check=False)
    assert finished.returncode == 1 and "empty" in finished.stderr
