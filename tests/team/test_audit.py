"""The server's record of its own changes."""

import json

import psycopg
import pytest

from ledger_gate.team.server import audit, edits

LAST = "seq = (SELECT max(seq) FROM audit_lines)"
TAMPERING = {
    "UPDATE audit_lines SET line = replace(line, 'kim', 'bo')": "edited",
    "UPDATE audit_lines SET line = 'x' WHERE seq = 2": "line 2: unreadable",
    "DELETE FROM audit_lines WHERE seq = 1": "number 1 is missing",
    f"DELETE FROM audit_lines WHERE {LAST}": "the revocation of token",
    "DELETE FROM audit_lines": "not in the trail",
    "UPDATE tokens SET revoked_at = NULL": "not in the database",
    "UPDATE tokens SET admin = 1": "of ana (payments, admin) is in the database",
    "UPDATE tokens SET hash = reverse(hash)": "the creation of token",
    "UPDATE document_versions SET content = '{}' WHERE author = 'root'": "of policy.json",
    "UPDATE document_versions SET id = -id": "not in the order",
}


@pytest.mark.parametrize(
    ("before", "after", "phrases"),
    [
        ({"a": {"days": 30}}, {"a": {"days": 90}}, ["changed a.days from 30 to 90"]),
        ({"a": {"on": True}}, {"a": {"on": False}}, ["changed a.on from true to false"]),
        ({}, {"a": {"on": False}}, ["set a.on to false"]),
        ({"a": ["git"]}, {"a": ["rm"]}, ['removed a "git"', 'added a "rm"']),
        ({"a": [{"id": "x", "when": 1}]}, {"a": [{"id": "x", "when": 2}]}, ["changed a x"]),
        ({"a": [1, 2]}, {"a": [2, 1]}, ["changed the order of a"]),
        ({"a": []}, {}, []),
    ],
)
def test_an_edit_is_put_in_words(before, after, phrases):
    assert edits.describe("policy.json", before, after) == phrases


def test_each_change_has_its_author_and_any_tampering_shows(team):
    kim = team.replica.client(team.token("kim", admin=True))
    revision = team.forbid("terraform")
    kim.post("/api/admin/tokens", json={"developerId": "ana", "team": "payments"})
    kim.post("/api/admin/experiment/start", json={})
    kim.post("/api/admin/experiment/stop")
    kim.delete("/api/admin/tokens/ana")
    lines = list(map(json.loads, team.cli("team", "audit", "--export").stdout.splitlines()))
    assert [(line["developerId"], line["rule"] or line["policy_hash"]) for line in lines[-5:]] == [
        ("root", revision),
        ("kim", "token-created"),
        ("kim", "experiment-started"),
        ("kim", "experiment-ended"),
        ("kim", "token-revoked"),
    ]
    found = team.get("/api/admin/team/audit")
    assert (found["problems"], found["last_hash"]) == ([], lines[-1]["hash"])
    rule, _, governance = found["changes"][4:7]
    assert "removed blockedActions env-write; added blockedActions no-terraform" in rule["summary"]
    assert governance["summary"] == "held governance on for every laptop (config.json)"
    assert '+      "id": "no-terraform",' in team.get("/api/admin/team/audit/diff", seq=rule["seq"])

    for statement, words in TAMPERING.items():
        with team.store.transaction():
            team.store.run(statement)
            assert words in "\n".join(audit.verify(team.store).problems), statement
            raise psycopg.Rollback

    team.query(f"UPDATE audit_lines SET line = '' WHERE {LAST}")
    team.forbid("pulumi")  # a damaged trail holds up no change, and none mends it
    damaged = team.cli("team", "audit", check=False)
    assert (damaged.returncode, "unreadable" in damaged.stdout) == (1, True)
