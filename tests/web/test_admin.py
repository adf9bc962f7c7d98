"""The admin routes, as a script would use them."""

import csv
import io
import json
import random
import re
from collections import defaultdict

from ledger_gate.web.spreadsheet import as_csv
from tests.support.home import wait_until
from tests.web.server import GOVERNANCE

POLICY = f"{GOVERNANCE}/policy"


def test_a_save_is_validated_audited_guarded_and_undoable(installed, admin):
    first = admin.get(POLICY)
    policy, original = first.json(), (installed.config / "policy.json").read_bytes()
    broken = policy | {"blockedPrompts": [{"id": "x", "match": "regex", "pattern": "("}]}
    refused = admin.put(POLICY, json=broken)
    assert (refused.status_code, refused.json()["field"]) == (400, "blockedPrompts[0].pattern")
    verdict = admin.post(f"{POLICY}/validate", json=broken).json()
    assert verdict == {"valid": False, "errors": [refused.json()]}
    assert admin.post(f"{POLICY}/validate", json=policy).json()["valid"]
    assert admin.put(POLICY, json=policy | {"lensez": []}).json()["field"] == "lensez"
    for path in (POLICY, f"{GOVERNANCE}/blocked-actions", f"{GOVERNANCE}/enabled"):
        assert admin.post(path).status_code == 400
    for content, cause in (("{}", "empty"), ('{"lenses": [], "lenses": []}', "appears twice")):
        assert cause in admin.put(POLICY, content=content).json()["error"]
    assert (installed.config / "policy.json").read_bytes() == original

    based_on_first = {"If-Match": first.headers["ETag"]}
    assert admin.put(POLICY, json=policy | {"lenses": []}, headers=based_on_first).is_success
    assert admin.put(POLICY, json=policy, headers=based_on_first).status_code == 409
    assert json.loads((installed.config / "policy.json").read_text())["lenses"] == []
    change = installed.decisions()[-1]
    assert (change["subject"], change["developer"]) == ("policy.json", "root")

    newest, oldest = admin.get(f"{GOVERNANCE}/history?file=policy.json").json()["versions"]
    assert (newest["author"], oldest["author"]) == ("root", "")
    version = {"file": "policy.json", "revision": oldest["revision"]}
    lines = admin.get(f"{GOVERNANCE}/history/diff", params=version).json()
    assert any(line.startswith("+") and "SEC-1" in line for line in lines)
    assert admin.post(f"{GOVERNANCE}/history/restore", json=version).json() == policy
    assert (installed.config / "policy.json").read_bytes() == original


def test_the_testers_and_the_export_agree_with_the_commands(installed, project, admin):
    command = "echo hi && git push --force origin main"
    call = {"tool": "Bash", "input": {"command": command}, "cwd": str(project)}
    tried = admin.post(f"{GOVERNANCE}/test-action", json=call).json()
    checked = installed.json("check", command, cwd=project, check=False)
    assert tried["decision"] != "pass"
    assert tried.items() <= checked.items()
    elsewhere = admin.post(f"{GOVERNANCE}/test-action", json=call | {"cwd": "/no/such/folder"})
    assert "no such folder" in elsewhere.json()["caveat"]
    refused = admin.post(f"{GOVERNANCE}/test-action", json=call | {"cwd": "\0"})
    assert refused.json()["field"] == "cwd"
    exported = admin.get(f"{GOVERNANCE}/managed-settings/export").json()
    assert exported == json.loads(installed.cli("policy", "export-managed").stdout)
    task = {"task": "The orders SQL query is slow"}
    ranked = admin.post(f"{GOVERNANCE}/personas/suggest", json=task).json()["personas"]
    assert ranked[0]["name"] == "SQL Optimiser"
    assert "SQL Optimiser" in admin.post(f"{GOVERNANCE}/compose", json=task).json()["prompt"]
    assert (
        admin.post(f"{GOVERNANCE}/compose", json=task | {"repo": "/no"}).json()["field"] == "repo"
    )


def test_a_replay_needs_a_confirmation_and_a_key(admin, session):
    session.consult(query="why is add_numbers slow")
    assert admin.get(f"{GOVERNANCE}/task-clusters").json()[0]["category"] == "perf"
    assert admin.post(f"{GOVERNANCE}/replay/estimate").json()["modelRuns"] == 3
    assert admin.post(f"{GOVERNANCE}/replay/start").json()["field"] == "confirm"
    keyless = admin.post(f"{GOVERNANCE}/replay/start", json={"confirm": True})
    assert (keyless.status_code, "ANTHROPIC_API_KEY" in keyless.text) == (400, True)
    assert admin.get(f"{GOVERNANCE}/replay/status").json()["state"] == "idle"


def test_gate_health_is_public_and_names_nothing(server, session):
    assert server.client().get("/api/gate-health").json()["status"] == "unknown"
    session.read()
    health = server.client().get("/api/gate-health")
    assert (health.json()["status"], health.json()["counts"]["denials"]) == ("healthy", 1)
    assert session.id not in health.text
    assert str(session.project) not in health.text


def test_an_overlay_refresh_indexes_the_root(installed, project, admin):
    path = "/api/admin/overlay/refresh"
    for root in ("relative", "/no/such/folder"):
        assert admin.post(path, json={"root": root}).json()["field"] == "root"
    assert admin.post(path, json={"root": str(project), "file": "src/app.py"}).is_success
    wait_until(lambda: any(installed.cache.rglob("*.sqlite")))


def test_an_export_holds_no_live_formula(admin, session):
    commands = ["=1+1", "+1", "-1", "@SUM(A1)", " \t=1", "a;=1", 'a\n"=1', 'ls "é,b" -l']
    for command in commands:
        session.bash(command)
    exported = admin.get("/api/admin/activity/decisions.csv?tool=Bash").content.decode("utf-8-sig")
    subjects = [row["subject"] for row in csv.DictReader(io.StringIO(exported, newline=""))]
    assert [subject.replace("'", "") for subject in subjects] == commands[::-1]
    assert subjects[0] == commands[-1]
    assert_inert(exported)


def test_no_text_becomes_a_formula():
    chance = random.Random(2)
    texts = ["".join(chance.choices("=+-@;,\t\r\n \"'a", k=6)) for _ in range(3000)]
    assert_inert(as_csv(defaultdict(str, at=0, subject=text) for text in texts).decode("utf-8-sig"))


def assert_inert(exported):
    for separator in ",;\t":
        for row in csv.reader(io.StringIO(exported, newline=""), delimiter=separator):
            assert not any(re.match(r"\s*[-=+@]", cell) for cell in row), row
