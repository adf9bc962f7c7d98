"""The server's record of its own changes."""

import json

import psycopg

from ledger_gate.team.server import audit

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

    for statement, words in TAMPERING.items():
        with team.store.transaction():
            team.store.run(statement)
            assert words in "\n".join(audit.verify(team.store).problems), statement
            raise psycopg.Rollback

    team.query(f"UPDATE audit_lines SET line = '' WHERE {LAST}")
    team.forbid("pulumi")  # a damaged trail holds up no change, and none mends it
    damaged = team.cli("team", "audit", check=False)
    assert (damaged.returncode, "unreadable" in damaged.stdout) == (1, True)
