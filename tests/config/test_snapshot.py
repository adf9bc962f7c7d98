"""An edit takes effect at once, and a bad one changes nothing but the health."""

import json
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

OFF = '{\n  "gate": {"mode": "off"}\n}\n'


@pytest.mark.parametrize(
    "saved",
    [
        OFF.encode("utf-8-sig"),
        OFF.encode("utf-16"),
        f"\r\n{OFF}\r\n".replace("off", "OFF").encode(),
    ],
)
def test_a_file_as_editors_save_it_takes_effect_at_the_next_call(session, installed, saved):
    installed.cli("daemon", "start")
    assert session.read().decision == "deny"
    (installed.config / "config.json").write_bytes(saved)
    assert session.read().decision == "pass"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"gate": {"mode": hard}}', "line 1, column 19"),
        ('{"gate": {"calls": 0}}', "$.gate.calls"),
        ('{"gate": {"mode": "soft"}}', "$.gate.mode: Invalid enum value 'soft'; use hard, first"),
        ('{"Gate": {}}', "unknown key `Gate`; did you mean gate?"),
        ('{"gate": {}, "gate": {}}', "appears twice"),
        ('{"gate": {"folders": {"/\\ud83d": "off"}}}', "surrogate"),
        ("", "not valid JSON"),
        (None, "No such file"),
    ],
)
def test_a_bad_file_keeps_the_last_good_copy_across_restarts(session, installed, bad, cause):
    file = installed.config / "config.json"
    installed.cli("status")
    file.write_text(OFF)
    assert session.read().decision == "pass"
    installed.stop_processes()
    file.unlink() if bad is None else file.write_text(bad)
    assert session.read().decision == "pass"
    [fault] = installed.json("status")["faults"]
    assert "config.json" in fault["cause"]
    assert cause in fault["cause"]
    file.write_text("{}")
    assert session.read().decision == "deny"
    assert installed.json("status")["faults"] == []


def test_an_edit_that_many_processes_meet_at_once_is_recorded_once(installed):
    installed.cli("status")
    (installed.config / "config.json").write_text(OFF)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(installed.cli, ["status"] * 6))
    changes = [row for row in installed.decisions() if row["subject"] == "config.json"]
    assert len(changes) == 2  # the starter, and the edit


def test_the_starter_file_matches_its_schema(installed):
    installed.cli("status")
    starter = json.loads((installed.config / "config.json").read_text())
    schema = json.loads((installed.config / starter["$schema"]).read_text())
    jsonschema.validate(starter, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"gate": {"mood": "off"}}, schema)
