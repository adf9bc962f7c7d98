import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ledger_gate.experiment.plan import Plan
from ledger_gate.team.server import experiment
from ledger_gate.team.server.upkeep import prune
from tests.support.home import Home, wait_until, write_files
from tests.support.postgres import free_port, programs
from tests.team.deployment import Replica, forbidding, push, record, report
from tests.web.server import GOVERNANCE

DAY = 86_400


def hook(client, command):
    payload = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": "/canary"}
    return client.post("/hook/pre-tool-use", json=payload).raise_for_status().text


def test_replicas_share_policy_with_its_author_diff_and_rollback(team):
    other = team.start_replica().client(team.token("kim", admin=True))
    first = team.forbid("terraform")
    assert "no-terraform" in hook(other, "terraform plan")
    other.put(f"{GOVERNANCE}/policy", json=forbidding("pulumi"), headers={"If-Match": first})
    stale = team.admin.put(
        f"{GOVERNANCE}/policy", json=forbidding("x"), headers={"If-Match": first}
    )
    invalid = team.admin.put(f"{GOVERNANCE}/policy", json={"blockedActions": [{}]})
    assert (stale.status_code, invalid.status_code) == (409, 400)
    assert stale.json()["code"] == "stale-edit"
    history = team.get(f"{GOVERNANCE}/history", file="policy.json")["versions"]
    assert [version["author"] for version in history] == ["kim", "root", "the starter file"]
    version = {"file": "policy.json", "revision": first}
    assert '+      "id": "no-terraform",' in team.get(f"{GOVERNANCE}/history/diff", **version)
    team.admin.post(f"{GOVERNANCE}/history/restore", json=version).raise_for_status()
    assert hook(other, "pulumi up") == "{}"
    assert "no-terraform" in hook(other, "terraform plan")
    tried = team.admin.post(f"{GOVERNANCE}/test-action", json={"tool": "Bash", "text": "terraform"})
    assert [match["layer"] for match in tried.json()["matches"]] == ["team"]
    assert "this server's files" in tried.json()["caveat"]
    assert not team.home.config.exists()


def test_of_two_edits_to_one_revision_only_one_is_saved(team):
    clients = [team.admin, team.start_replica().client(team.admin_token)]
    base = {"If-Match": team.forbid("terraform")}

    def edit(number):
        policy = forbidding(f"tool{number}")
        return (
            clients[number % 2].put(f"{GOVERNANCE}/policy", json=policy, headers=base).status_code
        )

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(edit, range(8))) == [200] + [409] * 7
    assert team.get("/api/admin/team/audit")["ok"]


def test_routes_that_need_a_laptop_check_the_token_and_then_say_so(team, ana):
    for method, path in (
        ("GET", "/api/admin/agents"),
        ("GET", "/api/admin/gate-health"),
        ("POST", "/api/admin/overlay/refresh"),
        ("POST", f"{GOVERNANCE}/policy/backtest"),
        ("POST", f"{GOVERNANCE}/replay/start"),
    ):
        assert ana.request(method, path).status_code == 403, path
        refused = team.admin.request(method, path)
        assert (refused.status_code, refused.json()["code"]) == (409, "unavailable"), path
    assert team.admin.post(f"{GOVERNANCE}/compose", json={"task": "Write the README"}).is_success
    assert team.get(f"{GOVERNANCE}/managed-settings/export")["hooks"]


def test_replicas_may_start_together_on_an_empty_database(team, postgres):
    database = postgres.new_database()
    with ThreadPoolExecutor(3) as pool:
        team.replicas += pool.map(lambda _: Replica(team.home, database), range(3))
    team.database = database
    assert len(team.query("SELECT 1 FROM document_versions")) == 5
    assert len(team.query("SELECT 1 FROM audit_lines")) == 5


def test_an_http_hooks_command_is_judged_and_not_kept(team, ana):
    team.forbid("terraform")
    assert "no-terraform" in hook(ana, "terraform apply canary")
    (row,) = team.query("SELECT * FROM decisions WHERE via = 'http'")
    assert (row["developer"], row["team"], row["verdict"]) == ("ana", "payments", "deny")
    assert "canary" not in team.home.run(programs() / "pg_dump", team.database).stdout
    files = [path for path in team.home.path.rglob("*") if path.is_file()]
    assert not [path for path in files if b"canary" in path.read_bytes()]


def test_a_token_reads_and_writes_only_its_own_records(team, ana):
    bo = team.replica.client(team.token("bo", "search"))
    push(bo, [record(call_id="same", developer="ana", team="payments", subject="text")])
    push(ana, [record(call_id="same", tool="Grep")])
    bo.post("/api/team/leave", json={"protocol": 1, "laptop": "laptop-one"})
    (own,) = ana.get("/api/team/decisions").json()["decisions"]
    assert (own["developer"], own["tool"]) == ("ana", "Grep")
    assert [each["state"] for each in ana.get("/api/team/laptops").json()] == ["idle"]
    assert ana.get("/api/team/decisions?developer=bo").status_code == 403
    rows = team.query("SELECT developer, team, subject FROM decisions WHERE tool = 'Read'")
    assert rows == [{"developer": "bo", "team": "search", "subject": ""}]
    for path, methods in team.get("/openapi.json")["paths"].items():
        for method in methods if path.startswith("/api/admin") else ():
            assert ana.request(method, path).status_code == 403, path


def test_admins_beyond_loopback_are_a_choice_and_plain_http_is_refused(team):
    proxied = {"X-Forwarded-For": "192.0.2.7", "X-Forwarded-Proto": "https"}
    path = "/api/admin/team/fleet"
    assert team.admin.get(path, headers=proxied).status_code == 403
    remote = team.start_replica(options=["--remote-admin"]).client(team.admin_token)
    assert remote.get(path, headers=proxied).status_code == 200
    assert remote.get(path, headers=proxied | {"X-Forwarded-Proto": "http"}).status_code == 403


def test_an_oversized_batch_is_refused_whole_and_a_bad_record_alone(team, ana):
    many = push(ana, [record() for _ in range(1001)])
    huge = push(ana, [record(tool="x" * 5_000_000)])
    assert (many.status_code, huge.status_code) == (413, 413)
    assert "limit of 1000" in many.text and "limit of 4 MB" in huge.text
    bad = [record(at="noon"), record(rule="a\0"), record(microseconds=10**30), 7]
    assert push(ana, [*bad, record()]).status_code == 200
    assert len(team.calls()) == 1
    assert "4 records lost" in team.laptop_of("ana")["notes"]
    assert push(ana, laptop="x").json()["field"] == "laptop"
    assert ana.get("/api/team/decisions?tool=%00").status_code == 400


def test_a_wrong_clock_is_corrected_and_named(team, ana):
    team.query("UPDATE tokens SET created_at = created_at - 1000")
    for error, words in ((400 * DAY, "400 days ahead"), (-3 * 3600, "3 hours behind")):
        now = time.time()
        reply = push(ana, [record(at=now + error - 100)], sent_at=now + error).json()
        assert abs(reply["clock_error"] - error) < 30
        assert abs(team.calls()[-1]["at"] - now + 100) < 30
        assert words in team.laptop_of("ana")["notes"][0]
    assert push(ana, [record(at=0), record(at=4e9)]).json()["clock_error"] == 0
    assert all(now - 1100 < row["at"] <= time.time() for row in team.calls())


def test_an_older_or_newer_laptop_is_served_or_told_what_to_upgrade(team, ana):
    told = {"governed": True, "future": 1}
    for version, word in (("0.0.1", "older"), ("12.0.0", "newer")):
        reply = push(ana, [record(future=1)], report=told | {"version": version}, future=1)
        assert "policy.json" in reply.json()["files"]
        assert team.laptop_of("ana")["notes"] == [f"{word} than the server"]
    for protocol, advice in ((0, "Upgrade this laptop"), (2, "Upgrade the server")):
        reply = ana.post("/api/team/sync", json={"protocol": protocol, "shape": "another"})
        assert (reply.status_code, advice in reply.text) == (426, True)
    assert len(team.calls()) == 2
    push(ana, report=report() | {"governed": False})  # the first release, as it is installed
    shown = team.laptop_of("ana")
    assert "the team's rules do not apply" in shown["notes"]
    assert shown["switches"] == {"guard": False, "governance": False}


def test_late_records_keep_the_team_that_they_were_made_in(team, ana):
    def worked():
        return [record(), record(event="PolicyChange", policy_file="config.json")]

    records = worked()
    team.token("ana", "mistyped"), team.token("ana", admin=True)
    team.query("UPDATE tokens SET revoked_at = created_at WHERE team = 'mistyped'")
    records += worked()
    team.admin.delete("/api/admin/tokens/ana").raise_for_status()
    records += worked()
    moved = team.replica.client(team.token("ana", "search"))
    push(moved, [record(), *records]).raise_for_status()
    assert sorted(row["team"] for row in team.calls()) == ["payments"] * 3 + ["search"]
    exported = team.admin.get("/api/admin/activity/decisions.csv?developer=ana").text.splitlines()
    assert "search" in exported[1] and "their own config.json" in exported[2]


def test_a_laptop_that_has_joined_with_an_admins_token_goes_on(team, ana):
    push(ana).raise_for_status()
    team.query("UPDATE tokens SET admin = 1")
    assert [push(ana, laptop=it).status_code for it in ("laptop-one", "laptop-two")] == [200, 403]


def test_the_fleet_lists_the_worst_first_and_pools_by_team(team):
    reports = {
        "fine": report(verdicts=9),
        "asleep": report(),
        "gone": report(),
        "mute": report("SILENT", silent_sessions=1, missed_calls=4),
    }
    for name, told in reports.items():
        client = team.replica.client(team.token(name, "red" if name == "fine" else "blue"))
        records = [record(verdict="deny", rule="r"), record(rule="bypass"), record()]
        push(client, records, report=told).raise_for_status()
    team.token("new", "red")
    for name, age in (("asleep", 600), ("mute", 600), ("gone", 4 * DAY)):
        team.query("UPDATE laptops SET heard_at = heard_at - %s WHERE developer = %s", age, name)
    laptops = team.get("/api/admin/team/fleet")["laptops"]
    assert [(each["developer"], each["state"]) for each in laptops] == [
        ("mute", "SILENT"),
        ("gone", "missing"),
        ("asleep", "offline"),
        ("new", "not joined"),
        ("fine", "healthy"),
    ]
    assert "4 days" in laptops[1]["notes"][0]
    missing = [team.get("/api/admin/team/health", team=name)["missing"] for name in ("", "red")]
    assert missing == [1, 0]
    pooled = team.get("/api/admin/team/teams")
    figures = [(each["team"], each["calls"], each["denied"], each["bypassed"]) for each in pooled]
    assert figures == [("blue", 9, 3, 3), ("red", 3, 1, 1)]
    assert pooled[1]["laptops"] == {"not joined": 1, "healthy": 1}

    push(client, report=report() | {"unwired": ["claude"]}).raise_for_status()
    team.query("UPDATE laptops SET heard_at = 0")
    assert team.laptop_of("mute")["state"] == "hooks off"  # silence does not soften what is known


def test_a_teams_counts_and_a_developers_name_give_exactly_their_rows(team, ana):
    def rows(**wanted):
        return team.get("/api/admin/activity/decisions", **wanted)["decisions"]

    team.query("UPDATE tokens SET created_at = 0")
    since = int(time.time() // 3600 - 3) * 3600 + 1800  # midnight in a half-hour time zone
    kinds = (
        {"verdict": "deny", "rule": "no-package-managers"},
        {"verdict": "deny", "event": "UserPromptSubmit"},
        {"verdict": "deny", "event": "SubagentStop"},
        {"verdict": "ask", "client": "claude", "gate": "bypass", "rule": "publish"},
        {"event": "PostToolUse", "rule": "consult"},
        {"event": "SessionStart"},
    )
    records = [record(at=since + late, **kind) for kind in kinds for late in (-60, 60, 7200)]
    for client in (ana, team.replica.client(team.token("bo", "search"))):
        push(client, records).raise_for_status()
    pooled = team.get("/api/admin/team/teams", since=since)[0]
    for figure, wanted in {
        "calls": {"judged": True},
        "denied": {"judged": True, "verdict": "deny"},
        "asked": {"judged": True, "verdict": "ask"},
        "consults": {"rule": "consult"},
        "bypassed": {"rule": "bypass"},
    }.items():
        assert pooled[figure] == len(rows(team="payments", since=since, **wanted)) > 0, figure
    assert {row["developer"] for row in rows(text=" Ana")} == {"ana"}
    assert ana.get("/api/team/decisions?text=bo").json()["decisions"] == []


def test_a_rejoined_laptop_counts_once_and_a_lost_one_can_be_forgotten(team, ana):
    def listed():
        return {each["name"]: each["id"] for each in team.get("/api/admin/team/fleet")["laptops"]}

    plan = team.admin.post("/api/admin/experiment/start", json={}).json()
    session = {"phase": "A/A", "arm": "A", "days": {"0": {"active_seconds": 600, "edits": 2}}}
    outcomes = {"experiment_id": plan["id"], "digest": "d", "sessions": {"s": session}}
    for laptop in ("first-join", "second-join"):  # as the first release rejoins after an outage
        push(ana, laptop=laptop, report=report(), outcomes=outcomes).raise_for_status()
    assert len(team.get("/api/admin/team/fleet")["laptops"]) == 1
    arms = team.get("/api/admin/experiment")["sham_arms"]
    assert sum(arm["sessions"] for arm in arms.values()) == 1

    push(ana, laptop="another-one", report={"name": "lost"})
    path = f"/api/admin/team/fleet/{listed()['lost']}"
    assert [team.admin.delete(path).status_code for _ in range(2)] == [200, 404]
    assert list(listed()) == ["laptop"]
    found = team.get("/api/admin/team/audit")
    assert (found["ok"], found["changes"][0]["summary"]) == (True, "removed laptop lost of ana")


def test_revoking_names_the_tokens_that_remain_and_the_last_admin(team):
    def warnings(which):
        return " ".join(team.get("/api/admin/tokens/revocation/preview", which=which))

    team.token("ana"), team.token("ana")
    _, first, second = (token["id"] for token in team.get("/api/admin/tokens")["tokens"])
    assert (second in warnings(first), warnings("ana")) == (True, "")
    assert second in team.cli("token", "revoke", first).stdout
    assert "last admin" in warnings("root")
    team.token("kim", admin=True)
    assert warnings("root") == ""


def test_a_replica_says_503_while_postgres_is_down_and_then_recovers(team, ana, postgres):
    records = [record(), record()]
    push(ana, records[:1]).raise_for_status()
    postgres.stop()
    try:
        down, verdict = push(ana, records), hook(ana, "ls")
    finally:
        postgres.start()
    assert (down.status_code, str(postgres.port) in down.text) == (503, False)
    assert '"permissionDecision":"deny"' in verdict and "database does not answer" in verdict
    wait_until(lambda: push(ana, records).status_code == 200)
    assert len(team.calls()) == 2


def test_retention_is_a_setting_that_every_replica_follows(team, ana):
    team.query("UPDATE tokens SET created_at = 0")
    push(ana, [record(at=time.time() - age * DAY) for age in (1, 40, 100)]).raise_for_status()
    assert "90 days" in team.cli("team", "retention", "90").stdout
    assert "retentionDays" in team.cli("team", "retention", "0", check=False).stderr
    team.start_replica()
    assert len(team.calls()) == 2
    team.query("UPDATE laptops SET heard_at = 0")
    prune(team.store, 30)
    assert team.laptop_of("ana")["state"] == "missing"


def test_a_file_is_published_only_if_it_is_valid(team, tmp_path):
    file = tmp_path / "policy.json"
    file.write_bytes(b"\xef\xbb\xbf" + json.dumps(forbidding("terraform")).encode() + b"\r\n")
    assert "env-write" in team.cli("team", "publish", file, "--author", "ci").stdout  # it goes
    write_files(tmp_path, {"policy.json": {"blockedActoins": []}})
    assert "blockedActoins" in team.cli("team", "publish", file, check=False).stderr
    assert team.get(f"{GOVERNANCE}/policy")["blockedActions"][0]["id"] == "no-terraform"
    assert team.get(f"{GOVERNANCE}/history", file="policy.json")["versions"][0]["author"] == "ci"


def test_a_bad_database_gets_its_cause_and_never_its_password(team, postgres):
    for url, cause in (
        ("mysql://gate:hunter2@127.0.0.1/x", "postgresql://"),
        ("postgresql://gate:hunter2%zz@127.0.0.1/x", "no valid URL"),
        (f"postgresql://gate:hunter2@127.0.0.1:{free_port()}/x", "refused"),
        (postgres.url().replace(postgres.password, "hunter2"), "authentication failed"),
        (postgres.new_database("ENCODING LATIN1 TEMPLATE template0"), "UTF-8"),
    ):
        finished = team.home.cli("serve", "--port", "0", "--database", url, check=False)
        assert finished.returncode == 1
        assert cause in finished.stderr and "hunter2" not in finished.stderr


def test_the_pooled_abort_rule_ends_the_experiment_and_nonsense_is_left_out(team, ana):
    plan = Plan(started_at=time.time() - 15.5 * DAY, seed=1)
    experiment.start(team.store, plan, "root")

    def session(arm, edits, number):
        day = {"active_seconds": 3600, "edits": edits + number % 3}
        return {"phase": "A/B/C", "arm": arm, "days": {str(7 + number % 7): day}}

    rates = {"A": 20, "B": 20, "C": 4}
    sessions = {f"{arm}{n}": session(arm, rates[arm], n) for arm in rates for n in range(40)}
    sessions["nonsense"] = session("A", -(10**9), 0)
    outcomes = {"experiment_id": plan.id, "digest": "d", "sessions": sessions}
    assert not push(ana, outcomes=outcomes).json()["experiment"]["is_over"]
    team.start_replica()
    assert push(ana).json()["experiment"]["is_over"]
    found = team.get("/api/admin/experiment")
    assert (found["state"], found["arms"]["A"]["sessions"]) == ("aborted", 40)

    team.admin.post("/api/admin/experiment/start", json={}).raise_for_status()
    team.query("UPDATE experiments SET ended_at = 0 WHERE ended_at IS NOT NULL")
    prune(team.store, 30)
    assert team.query("SELECT 1 FROM laptop_sessions") == []


def test_a_laptops_command_does_not_pass_for_the_teams(tmp_path):
    home = Home(tmp_path)
    home.command = Path(sys.executable).with_name("ledger-gate")
    server = {"LEDGER_GATE_DATABASE": "postgresql:///unused"}
    for command in (("enable", "guard"), ("policy", "export-managed"), ("audit", "verify")):
        refused = home.cli(*command, "--json", env=server, check=False)
        assert json.loads(refused.stdout)["error"]["code"] == "team-server"
    home.cli("policy", "validate", env=server)
