"""An edit takes effect at once, and a bad one changes nothing but the health."""

import json
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from ledger_gate.config.snapshot import InvalidDocument
from ledger_gate.documents import all_documents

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
        ('{"gate": {\n"calls": 0}}', "line 2, gate.calls: must be at least 1"),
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


def test_the_last_good_copy_may_be_one_that_no_hook_has_seen(session, installed):
    file = installed.config / "policy.json"
    policy = json.dumps({"blockedActions": [{"id": "no-make", "when": "runs('make')"}]})
    installed.cli("daemon", "start")
    session.consult()
    assert session.bash("make").decision == "pass"
    file.write_text(policy)
    installed.cli("policy", "validate")
    file.write_text(policy + ",")
    assert session.bash("make").decision == "deny"


@pytest.mark.parametrize(
    ("name", "bad", "message"),
    [
        ("config", '{"gate": {"mode": "soft"}}', "gate.mode: cannot be 'soft'; use hard, first"),
        ("config", '{\r\n"Gate": {}}', "line 2, Gate: unknown key `Gate`; did you mean gate?"),
        ("config", '{"gate": {"calls": "5"}}', "gate.calls: must be a whole number, not text"),
        ("config", '{"gate": {"calls": 1,\n"calls": 2}}', "line 2, gate.calls: appears twice"),
        ("config", '{"gate": {"folders": {"/\\ud83d": "off"}}}', "surrogate"),
        ("config", '{"gate": {"folders": {"/a": "off",\n"b.c": "off"}}}',
         'line 2, gate.folders["b.c"]: must be a folder'),
        ("config", '{"ledger": {"overlayUrl": "x"}}', "overlayUrl: must be an http://"),
        ("policy", '{"lenses": [{"id": "]", "text": "{"},\n{"id": "b"}]}',
         "line 2, lenses[1].text: is required"),
        ("routing_table", '{"buckets": {"ui": {}, "sql": {\n"samples": -1}}}',
         "line 2, buckets.sql.samples: must be at least 0"),
        ("routing_table", '{"buckets": {"db": {}}}', "buckets.db: cannot be 'db'; use "),
        ("config", "", "it is empty"),
        ("config", '{"gate": {},\n}', "remove the comma"),
        ("config", '{// mine\n}', "cannot hold comments"),
        ("config", "{\u201cgate\u201d: {}}", "straight double quotes"),
        ("config", '{"gate": {}', "ends before"),
        ("policy", r'{"lenses": [{"when": "\d"}]}', "backslash in text must be doubled"),
        ("config", b'{\n"caf\xe9": 1}', "line 2: not UTF-8"),
    ],
)  # fmt: skip
def test_an_error_names_the_file_the_place_and_the_cause(name, bad, message):
    [document] = (each for each in all_documents() if each.name == f"{name}.json")
    with pytest.raises(InvalidDocument) as refused:
        document.parse(bad if isinstance(bad, bytes) else bad.encode("utf-16"), "my.json")
    assert str(refused.value).startswith("my.json: ") and message in str(refused.value)


@pytest.mark.in_process
def test_status_names_a_bad_edit_that_no_hook_has_met(installed):
    installed.cli("personas")
    (installed.config / "personas.json").write_text('{"personas": 1}')
    [fault] = installed.json("status")["faults"]
    assert "personas.json: line 1, personas: must be a list" in fault["cause"]


def test_an_edit_that_many_processes_meet_at_once_is_recorded_once(installed):
    installed.cli("status")
    (installed.config / "config.json").write_text(OFF)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(installed.cli, ["status"] * 6))
    changes = [row for row in installed.decisions() if row["subject"] == "config.json"]
    assert len(changes) == 1


def test_the_starter_file_matches_its_schema(installed):
    installed.cli("status")
    starter = json.loads((installed.config / "config.json").read_text())
    schema = json.loads((installed.config / starter["$schema"]).read_text())
    jsonschema.validate(starter, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"gate": {"mood": "off"}}, schema)
