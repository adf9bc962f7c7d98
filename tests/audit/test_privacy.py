from tests.audit.journal_rows import audit_lines
from tests.support.home import QUERY_TOOL
from tests.support.model import use

PROSE = "MarmaladeHeron"
# Put together here, so that no scanner takes this file for a leak.
SECRETS = (
    "ghp_" + "Zq8Lw3Xn5Vb7Kd2Mf9Ht4Rj6Pc1Ys0GaUeIo",
    "hunter2" + "Quince",
    "AKIA" + "Q7ZX4LW9MN2PB5KD",
)


def test_no_prompt_text_or_secret_is_in_any_file_that_the_product_wrote(client, installed, project):
    token, password, key = SECRETS
    installed.configure(governance={"enabled": True})
    installed.cli("experiment", "start")
    calls = [
        use("Bash", command=f"echo 'Authorization: Bearer {token}' DB_PASSWORD={password}"),
        use("Bash", command=f"grep -rn {key} src"),
        use("Bash", command=f"DB_PASSWORD={password} grep -rn 'password={password}' src"),
        use("Write", file_path=str(project / "notes.txt"), content=f"{PROSE} {token}"),
        use(
            "Agent", description="Help", prompt=f"HELPER: {PROSE} {token}", run_in_background=False
        ),
    ]
    prompt = f"Speed up the SQL in {PROSE}.py; the key is {token}"
    for mode in ("hard", "advisory"):
        for first in range(len(calls)):  # a session's first call is the one that is commented on
            fresh = installed.session(project, LEDGER_GATE_MODE=mode)
            for _ in range(3):
                fresh.call(calls[first]["name"], **calls[first]["input"])
                fresh.end_message()
    consult = use(QUERY_TOOL, query=f"who uses {token}")
    client([calls[0], consult, *calls], {"HELPER": [f"{PROSE} is fine."]}, prompt=prompt)
    installed.session(project, LEDGER_GATE_BYPASS="1").call("Bash", **calls[0]["input"])
    for command in (["health"], ["experiment", "report"], ["audit", "verify"]):
        installed.cli(*command)

    folders = (installed.state, installed.config, installed.cache)
    written = {p: p.read_bytes() for top in folders for p in top.rglob("*") if p.is_file()}
    assert any(b"[redacted]" in data for data in written.values())
    leaks = [
        (path.name, data[max(found - 120, 0) : found + 30])
        for path, data in written.items()
        for planted in (PROSE, *SECRETS)
        if (found := data.lower().find(planted.lower().encode())) >= 0
    ]
    assert leaks == []
    assert not any(
        str(project) in str(line) or "grep" in str(line) for line in audit_lines(installed)
    )
