import json
import os
import signal
import time

import pytest

from tests.clients.transcript_files import TranscriptFile
from tests.support.home import make_project, wait_until, write_files
from tests.support.mcp import ledger_server
from tests.support.postgres import free_port, programs
from tests.team.deployment import forbidding

SYNC_PROCESS = "daemon.jobs team"


def dump(team):
    return team.home.run(programs() / "pg_dump", team.database).stdout


def consulted(home, project):
    session = home.session(project)
    session.consult()
    return session


def test_policy_arrives_and_decisions_leave_with_nobody_asking(laptop, team, project):
    session = consulted(laptop, project)
    assert session.bash("terraform plan").decision == "pass"
    revision = team.forbid("terraform")
    wait_until(lambda: team.laptop_of("ana")["policy_revision"] == revision, 30)
    assert "no-terraform" in session.bash("terraform plan").reason
    (first, *_) = team.calls()
    assert (first["developer"], first["team"], first["verdict"]) == ("ana", "payments", "pass")
    assert team.laptop_of("ana")["is_up_to_date"]
    changes = [(row["subject"], row["policy_hash"]) for row in laptop.decisions()]
    assert ("team/policy.json", revision) in changes
    assert team.query("SELECT 1 FROM decisions WHERE subject LIKE 'team/%'") == []
    assert "ana of payments" in laptop.cli("status").stdout


def test_local_rules_add_to_the_teams_and_never_loosen_them(laptop, team, project):
    team.forbid("terraform")
    laptop.cli("team", "sync")
    loosening = {
        "disabledRules": ["no-terraform", "git"],
        "exceptions": [{"id": "mine", "rule": "no-terraform", "when": "runs('terraform')"}],
    }
    write_files(laptop.config, {"policy.json": forbidding("pulumi") | loosening})
    laptop.configure(governance={"enabled": False})
    write_files(laptop.config, {"switches.json": {"guard": False}})
    assert laptop.cli("disable", "guard", check=False).returncode == 1
    session = consulted(laptop, project)
    for daemon in ("start", "stop"):
        laptop.cli("daemon", daemon)
        assert "no-terraform" in session.bash("terraform plan").reason
        assert "no-pulumi" in session.bash("pulumi preview").reason
        assert session.bash("git push --force origin main").decision != "pass"
    assert not (laptop.state / "guard-off").exists()

    laptop.cli("leave")
    assert session.bash("terraform plan").decision == "pass"
    assert (laptop.state / "guard-off").exists()


def test_a_team_holds_one_switch_and_leaves_the_others_to_the_user(laptop, team):
    def hold(enabled, *names):
        body = {"names": names, "enabled": enabled}
        return team.admin.post("/api/admin/governance/switches", json=body).status_code

    assert hold(True, "governance") == 200
    assert hold(False, "guard") == 409  # governance holds everything
    assert (hold(False, "guard", "verify", "governance"), hold(True, "verify")) == (200, 200)
    laptop.cli("team", "sync")
    assert laptop.cli("disable", "verify", check=False).returncode == 1
    laptop.cli("disable", "guard")
    laptop.cli("team", "sync")
    known = team.laptop_of("ana")
    assert known["switches"] == {"guard": False, "undo": True, "verify": True, "governance": False}
    assert known["is_up_to_date"]
    assert known["notes"] == ["switched off: guard", "the team's rules do not apply"]

    hold(True, "governance")
    preview = team.admin.post("/api/admin/team/switches/preview", json={"names": ["governance"]})
    effects = {each["switch"]: (each["goes_off"], each["stays_on"]) for each in preview.json()}
    assert effects == {"guard": (1, 0), "undo": (0, 1), "governance": (1, 0)}  # verify stays held


def test_the_teams_routing_and_personas_win_and_the_users_fill_gaps(laptop, team):
    def persona(name, prompt):
        return {"name": name, "wrapperPrompt": prompt}

    team.put("routing-table", {"buckets": {"test": {"model": "opus"}}})
    team.put("personas", {"personas": [persona("Auditor", "The team's.")]})
    own = {
        "routing_table.json": {"buckets": {"test": {"model": "haiku"}, "ui": {"model": "haiku"}}},
        "personas.json": {"personas": [persona("Auditor", "Mine."), persona("Poet", "Rhyme.")]},
    }
    write_files(laptop.config, own)
    laptop.cli("team", "sync")
    assert laptop.json("route", "write unit tests for the parser")["model"] == "opus"
    assert laptop.json("route", "change the button's css colour")["model"] == "haiku"
    listed = laptop.cli("personas", "--json").stdout
    assert ["The team's." in listed, "Rhyme." in listed, "Mine." in listed] == [True, True, False]


def test_no_text_and_nothing_from_before_joining_reaches_the_server(installed, team, tmp_path):
    project = make_project(tmp_path / "canary-folder", {"src/canary_file.py": "canary = 1\n"})
    earlier = installed.session(project)
    earlier.read()
    team.forbid("terraform")
    said = installed.cli("join", team.replica.url, "--token", team.token("ana")).stdout
    assert team.laptop_of("ana")["counts"]["verdicts"] == 0
    installed.cli("token", "create", "canary")
    assert "never sends prompts, commands" in said
    session = installed.session(project)
    session.prompt("Fix the canary password check in canary_file.py")
    session.read("src/canary_file.py")
    session.consult(query="canary query")
    session.bash("terraform apply canary-plan")
    session.call("Write", file_path=str(project / "canary.txt"), content="canary code")
    session.call("WebFetch", url="https://canary.example", prompt="canary")
    installed.session(project, LEDGER_GATE_BYPASS="1").bash("echo canary")
    write_files(project, {"canary.json": {"objective": "canary", "required_files": ["canary.py"]}})
    installed.cli("verify", "canary.json", "--agent", "canary", cwd=project, check=False)
    installed.cli("team", "sync")
    stored = dump(team)
    assert [row["rule"] for row in team.calls()][1::3] == ["no-terraform", "bypass"]
    assert team.get("/api/admin/team/teams")[0]["contracts_failed"] == 1
    assert "canary" in json.dumps(installed.decisions())
    assert not [text for text in ("canary", earlier.id, str(installed.path)) if text in stored]


def test_a_dead_or_hanging_server_changes_no_verdict_and_loses_nothing(laptop, team, project):
    team.forbid("terraform")
    laptop.cli("team", "sync")

    def verdicts():
        session = laptop.session(project)
        answers = [session.read(), session.consult(), session.read(), session.bash("terraform x")]
        return [(answer.decision, answer.reason) for answer in answers]

    usual = verdicts()
    team.replica.process.send_signal(signal.SIGSTOP)
    laptop.stop_processes()
    assert verdicts() == usual
    wait_until(lambda: laptop.processes(SYNC_PROCESS))
    assert verdicts() == usual
    team.replica.kill()
    assert "cannot reach" in laptop.cli("team", "sync", check=False).stderr
    laptop.stop_processes()
    assert verdicts() == usual
    status = laptop.json("status")
    assert not status["degraded"]
    assert status["team"]["waiting"] >= 12

    team.start_replica(team.replica.port)
    assert laptop.json("team", "sync")["waiting"] == 0
    assert len(team.calls()) == 12


def test_a_restored_backup_is_sent_what_it_lost_and_revives_no_token(
    laptop, team, postgres, project, tmp_path
):
    bearers = [team.token("bo"), team.token("kim", admin=True)]
    session = consulted(laptop, project)
    session.read()
    laptop.cli("team", "sync")
    backup = tmp_path / "backup.dump"
    team.home.run(programs() / "pg_dump", "-Fc", "-f", backup, team.database)
    session.read(), session.read()
    laptop.cli("team", "sync")
    team.admin.delete("/api/admin/tokens/bo").raise_for_status()
    team.replica.kill()
    team.cli("token", "revoke", "kim")  # no replica sees this one
    team.database = postgres.new_database()
    team.home.run(programs() / "pg_restore", "--no-owner", "-d", team.database, backup)
    assert len(team.calls()) == 1
    team.start_replica(team.replica.port)
    for bearer in bearers:
        with team.replica.client(bearer) as client:
            assert client.get("/api/team/laptops").json()["code"] == "revoked"
    audited = team.get("/api/admin/team/audit")
    assert audited["ok"]
    assert [change["developerId"] for change in audited["changes"][:2]] == ["restore"] * 2
    laptop.cli("team", "sync")
    assert len(team.calls()) == 3


def test_a_restore_loses_no_membership_that_began_or_ended_after_the_backup(
    installed, team, postgres, project, tmp_path
):
    def join_and_work():
        installed.cli("join", team.replica.url, input=team.token("ana"))
        installed.session(project).read()
        installed.cli("team", "sync")

    def stored():
        return sorted((row["session_id"], row["at"]) for row in team.calls())

    backup = tmp_path / "backup.dump"
    team.home.run(programs() / "pg_dump", "-Fc", "-f", backup, team.database)
    join_and_work()
    installed.cli("leave")
    join_and_work()
    before = stored()
    team.replica.kill()
    team.database = postgres.new_database()
    team.home.run(programs() / "pg_restore", "--no-owner", "-d", team.database, backup)
    team.start_replica(team.replica.port)
    installed.cli("join", team.replica.url, input=team.cli("token", "create", "ana").stdout)
    assert (len(before), stored()) == (2, before)
    (shown,) = team.get("/api/admin/team/fleet")["laptops"]
    assert (shown["state"], shown["notes"]) == ("healthy", [])


def test_a_revoked_token_keeps_policy_and_records_until_a_new_one(laptop, team, project):
    team.forbid("terraform")
    laptop.cli("team", "sync")
    team.cli("token", "revoke", "ana")
    assert consulted(laptop, project).bash("terraform plan").decision == "deny"
    assert "revoked" in laptop.cli("team", "sync", check=False).stderr
    assert "revoked" in laptop.cli("health", check=False).stdout
    assert (team.laptop_of("ana")["state"], team.calls()) == ("revoked", [])

    laptop.cli("join", team.replica.url, env={"LEDGER_GATE_TOKEN": team.token("ana")})
    assert not laptop.json("status")["degraded"]
    assert [row["rule"] for row in team.calls()] == ["no-terraform"]
    assert len(team.query("SELECT 1 FROM laptops")) == 1


@pytest.mark.parametrize("way", ["revoked", "revoked and left", "token still valid"])
def test_records_are_stored_under_the_person_who_made_them(way, laptop, team, project):
    def join(developer):
        return laptop.cli("join", team.replica.url, input=team.token(developer)).stdout

    def stored():
        return sorted((row["developer"], row["session_id"]) for row in team.calls())

    def work():
        session = laptop.session(project)
        session.read()
        return session.id

    if "revoked" in way:
        team.cli("token", "revoke", "ana")
    anas = ("ana", work())
    if "left" in way:
        laptop.cli("leave")
        work()  # nobody's
    said = join("bob")
    bobs = ("bob", work())
    laptop.cli("team", "sync")
    assert stored() == ([bobs] if "revoked" in way else [anas, bobs])
    assert ("unsent" in said) == ("revoked" in way)
    assert "unsent" not in join("ana")
    assert stored() == [anas, bobs]
    assert team.laptop_of("bob")["state"] == "left" != team.laptop_of("ana")["state"]


def test_a_policy_from_a_newer_server_leaves_the_last_good_one(laptop, team, project):
    revision = team.forbid("terraform")
    laptop.cli("team", "sync")
    team.query(
        "INSERT INTO document_versions (name, revision, at, author, content) "
        "VALUES ('policy.json', 'future', 0, 'root', '{\"blockedThoughts\": []}')"
    )
    assert laptop.json("team", "sync")["refused"] == ["policy.json"]
    assert consulted(laptop, project).bash("terraform plan").decision == "deny"
    assert "blockedThoughts" in laptop.json("status")["faults"][0]["cause"]
    shown = team.laptop_of("ana")
    assert (shown["state"], shown["policy_revision"]) == ("degraded", revision)
    assert "cannot read the team's policy.json" in shown["notes"]

    restore = {"file": "policy.json", "revision": revision}
    team.admin.post("/api/admin/governance/history/restore", json=restore).raise_for_status()
    laptop.cli("team", "sync")
    assert not laptop.json("status")["degraded"]


def test_a_damaged_copy_is_fetched_again(laptop, team, project):
    team.forbid("terraform")
    laptop.cli("team", "sync")
    team.replica.kill()
    session, folder = consulted(laptop, project), laptop.state / "team"
    for name, damage in (
        ("policy.json", lambda file: file.write_text("{")),
        ("policy.json", lambda file: file.write_text("{}")),
        ("config.json", lambda file: file.unlink()),
    ):
        laptop.stop_processes()
        sound = (folder / name).read_bytes()
        damage(folder / name)
        assert "no-terraform" in session.bash("terraform plan").reason, name
        assert "last good copy is in force" in laptop.json("status")["faults"][0]["cause"]
        (folder / name).write_bytes(sound)

    for damaged in (b"{}", b"\0\xff"):  # the intact file stays in force, and mends its copy
        laptop.stop_processes()
        (folder / "last-good/policy.json").write_bytes(damaged)
        os.utime(folder / "last-good/policy.json", (0, 0))
        assert "no-terraform" in session.bash("terraform plan").reason
        assert b"no-terraform" in (folder / "last-good/policy.json").read_bytes()

    copies = list(folder.rglob("policy.json"))
    for damage in (lambda file: file.write_text("{}"), lambda file: file.unlink()):
        laptop.stop_processes()
        for file in copies:
            damage(file)
        assert "no-terraform" in session.bash("terraform plan").reason
        assert "last good copy is in force" in laptop.cli("health", check=False).stdout

    laptop.stop_processes()
    for file in (*copies, folder / "sealed/policy.json.gz"):
        file.write_text("{")
    assert "not in force" in laptop.cli("health", check=False).stdout
    team.start_replica(team.replica.port)
    laptop.cli("team", "sync")
    assert not laptop.json("status")["degraded"]
    assert session.bash("terraform plan").decision == "deny"


def test_a_laptop_with_dead_hooks_stands_out_with_no_daemon(laptop, team, project):
    team.token("bo")
    transcript = TranscriptFile(laptop, project)
    for _ in range(3):
        transcript.call()
    wait_until(lambda: team.laptop_of("ana")["state"] == "SILENT", 30)
    assert laptop.daemon_pid is None
    assert team.cli("team", "fleet").stdout.splitlines()[1].split()[:2] == ["SILENT", "ana"]
    assert team.replica.client().get("/api/gate-health").json()["status"] == "SILENT"


def test_hooks_that_are_off_or_gone_need_attention_before_any_work(laptop, team, project):
    def state():
        return team.laptop_of("ana")["state"]

    laptop.stop_processes()  # as a restart does
    wired = json.loads(laptop.settings_file.read_text())
    laptop.settings_file.write_text(json.dumps(wired | {"hooks": {}}))
    with ledger_server(laptop, project):
        wait_until(lambda: state() == "hooks off", 30)
    assert "claude" in team.laptop_of("ana")["notes"][0]
    statuses = [team.get("/api/admin/team/health", team=it)["status"] for it in ("payments", "x")]
    assert statuses == ["SILENT", "unknown"]
    laptop.stop_processes()
    for settings, expected in ((wired, "idle"), (wired | {"disableAllHooks": True}, "hooks off")):
        laptop.settings_file.write_text(json.dumps(settings))
        laptop.cli("team", "sync")
        assert state() == expected
    assert str(laptop.path) not in dump(team)


@pytest.mark.parametrize("way", ["uninstalled", "deleted"])
def test_a_removed_install_tells_the_server(way, own_install, team):
    laptop = own_install
    laptop.cli("join", team.replica.url, input=team.token("ana"))
    if way == "uninstalled":
        laptop.installer("--uninstall")
        assert not (laptop.state / "team").exists()
    else:
        joined = team.laptop_of("ana")["heard_at"]
        wait_until(lambda: team.laptop_of("ana")["heard_at"] > joined, 30)
        (laptop.version_home.parent / "ledger-gate").unlink()
    wait_until(lambda: team.laptop_of("ana")["state"] == "uninstalled", 30)
    team.query("UPDATE laptops SET heard_at = heard_at - 600")
    assert team.get("/api/gate-health")["status"] == "SILENT"
    assert team.get("/api/admin/team/health", team="other")["status"] == "unknown"
    team.admin.delete("/api/admin/tokens/ana").raise_for_status()
    team.query("UPDATE laptops SET heard_at = 0")
    assert team.get("/api/gate-health")["status"] == "unknown"


def test_an_uninstall_drops_the_token_when_python_is_broken(own_install, team):
    own_install.cli("join", team.replica.url, input=team.token("ana"))
    own_install.stop_processes()
    (own_install.version_home / "venv/bin/python").unlink()
    assert "could not be told" in own_install.installer("--uninstall").stdout
    assert not (own_install.state / "team").exists()


def test_leaving_sends_the_rest_and_then_nothing(laptop, team, project):
    session = consulted(laptop, project)
    session.read()
    wait_until(lambda: laptop.processes(SYNC_PROCESS))
    assert "not told" not in laptop.cli("leave").stdout
    wait_until(lambda: not laptop.processes(SYNC_PROCESS))
    assert not (laptop.state / "team").exists()
    assert team.laptop_of("ana")["state"] == "left"
    assert "in no team" in laptop.cli("leave", check=False).stderr

    session.read()
    laptop.cli("join", team.replica.url, input=f"\ufeff{team.token('ana')}\r\n")
    assert len(team.calls()) == 1
    assert len(team.get("/api/admin/team/fleet")["laptops"]) == 1
    team.replica.kill()
    said = laptop.cli("leave").stdout
    assert "not told" in said and "Tell an admin" in said
    assert laptop.json("status")["team"] is None

    team.start_replica(team.replica.port)
    team.query('UPDATE laptops SET report = \'{"name": "its name before"}\'')
    laptop.cli("join", team.replica.url, input=team.token("ana"))
    (shown,) = team.get("/api/admin/team/fleet")["laptops"]
    laptop.cli("leave")
    team.admin.delete(f"/api/admin/team/fleet/{shown['id']}").raise_for_status()
    assert team.laptop_of("ana")["state"] == "not joined"


def test_a_join_that_fails_says_why_and_changes_nothing(installed, team):
    token = team.token("ana")
    for url, given, cause in (
        ("http://gate.invalid", token, "plain HTTP"),
        ("ftp://127.0.0.1", token, "address alone"),
        (team.replica.url, "", "no token"),
        (team.replica.url, "lgt_wrong", "not known"),
        (team.replica.url, team.admin_token, "without --admin"),
        (f"{team.replica.url}/elsewhere", token, "no team server"),
        (f"http://127.0.0.1:{free_port()}", token, "cannot reach"),
    ):
        finished = installed.cli("join", url, input=given, check=False)
        assert (finished.returncode, cause in finished.stderr) == (1, True), finished.stderr
        assert not (installed.state / "team").exists()
    installed.cli("join", team.replica.url, input=token)
    assert (installed.state / "team/membership.json").stat().st_mode & 0o077 == 0
    other = installed.cli("join", "http://localhost:1", input=token, check=False)
    assert ("leave` first" in other.stderr, other.stdout) == (True, "")


def test_the_teams_experiment_runs_on_the_laptop_and_is_pooled(laptop, team, project):
    started = team.admin.post("/api/admin/experiment/start", json={}).raise_for_status()
    laptop.cli("team", "sync")
    session = consulted(laptop, project)
    transcript = TranscriptFile(laptop, project, session.id)
    transcript.call()
    time.sleep(0.1)
    transcript.call()
    assert laptop.json("experiment", "report")["id"] == started.json()["id"]
    laptop.cli("team", "sync")

    def sessions(**chosen):
        arms = team.get("/api/admin/experiment", **chosen)["sham_arms"]
        return sum(arm["sessions"] for arm in arms.values())

    assert (sessions(), sessions(team="payments"), sessions(team="search")) == (1, 1, 0)
    assert str(project) not in dump(team)
    laptop.cli("join", team.replica.url, input=team.token("bob", "search"))
    laptop.cli("team", "sync")
    assert (sessions(), sessions(team="search")) == (1, 0)
    team.admin.post("/api/admin/experiment/stop").raise_for_status()
    laptop.cli("team", "sync")
    assert laptop.json("experiment", "report")["state"] == "stopped"


def test_a_bypass_that_the_guard_asked_about_reaches_the_teams_view(team, laptop, project):
    assert laptop.session(project, LEDGER_GATE_BYPASS="1").bash("npm publish").decision == "ask"
    laptop.cli("team", "sync")
    (pooled,) = [each for each in team.get("/api/admin/team/teams") if each["team"] == "payments"]
    assert (pooled["asked"], pooled["bypassed"]) == (1, 1)
    (row,) = team.get("/api/admin/activity/decisions", rule="bypass")["decisions"]
    assert (row["gate"], row["guard"], row["client"]) == ("bypass", row["rule"], "claude")
