from ledger_gate.guard.read_rules import forbidden_reads
from tests.support.home import write_files


def test_credentials_are_always_forbidden(own_home, project):
    write_files(own_home.config, {"policy.json": {"disabledRules": ["credentials"]}})
    names = [".env", "a/.env.local", "tls/server.key", ".env.example", "src/credentials.py"]
    assert list(map(forbidden_reads(), (f"{project}/{name}" for name in names))) == [
        *[True] * 3,
        *[False] * 2,
    ]


def test_the_users_and_the_repositorys_read_rules_apply(own_home, project):
    def forbidding(tool, glob):
        return {"id": glob, "tool": tool, "when": f"path glob '{glob}'"}

    mine = {"blockedActions": [forbidding("Read", "legal/"), forbidding("Write", "src/")]}
    write_files(own_home.config, {"policy.json": mine})
    theirs = {"blockedActions": [forbidding("*", "*.csv")]}
    write_files(project, {".ledger-gate/policy.json": theirs})
    for is_forbidden in (forbidden_reads(), forbidden_reads(str(project))):
        assert is_forbidden(f"{project}/legal/deal.md") and is_forbidden(f"{project}/a/b.csv")
        assert not is_forbidden(f"{project}/src/app.py")
