import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.audit.journal_rows import journal_of
from tests.clients.transcript_files import transcript_of
from tests.support.home import QUERY_TOOL, make_project, wait_until, write_files
from tests.support.model import use

pytestmark = pytest.mark.in_process

DAY = 86_400
MODES = {"A": "hard", "B": "first-touch", "C": "advisory"}


def started(home, days_ago):
    """An experiment that began some days ago."""
    plan = home.json("experiment", "start", "--seed", "7")["plan"]
    plan["started_at"] -= days_ago * DAY
    with journal_of(home) as database:
        database.execute("DELETE FROM decisions")
        database.execute(
            "UPDATE experiments SET plan = ?, started_at = ?, ends_by = ends_by - ?",
            (json.dumps(plan), plan["started_at"], days_ago * DAY),
        )
    return plan


def arms(home):
    with journal_of(home) as database:
        return dict(database.execute("SELECT session_id, arm FROM experiment_sessions"))


def one_session_for_each_arm(home, project):
    sessions = [home.session(project) for _ in range(3)]
    for session in sessions:
        session.prompt("Begin.")
    drawn = arms(home)
    return {drawn[session.id]: session for session in sessions}


def rates(arm):
    return {name: measure["rate"]["value"] for name, measure in arm["outcomes"].items()}


def test_a_plan_is_frozen_until_it_is_stopped(installed, session):
    def refusal(*arguments):
        return installed.json("experiment", *arguments, check=False)["error"]["code"]

    assert refusal("report") == refusal("stop") == "no-experiment"
    assert refusal("start", "--days", "30") == refusal("start", "--margin", "nan") == "bad-plan"
    begun = installed.json("experiment", "start", "--days", "35", "--seed", "3")
    assert refusal("start") == "already-running"
    report = installed.json("experiment", "report")
    assert (report["id"], report["plan"]) == (begun["id"], begun["plan"])
    assert (report["state"], report["conclusion"], report["changes"]) == ("A/A", "inconclusive", [])
    assert "stopped" in installed.cli("experiment", "stop").stdout
    session.read()
    assert arms(installed) == {}
    assert installed.json("experiment", "start")["id"] != begun["id"]


def test_in_the_first_week_arms_are_drawn_and_all_run_hard(installed, project):
    installed.cli("experiment", "start")
    sessions = one_session_for_each_arm(installed, project)
    assert [sessions[arm].read().decision for arm in "ABC"] == ["deny"] * 3
    assert {row["mode"] for row in installed.decisions("--tool", "Read")} == {"hard"}


@pytest.mark.install
def test_arms_drive_the_gate_for_a_session_and_its_subagents_until_the_end(installed, project):
    installed.configure(gate={"calls": 1})
    started(installed, 8)
    sessions = one_session_for_each_arm(installed, project)
    installed.cli("daemon", "stop")
    expected = {"A": ["deny", "pass", "deny"], "B": ["deny", "pass", "pass"], "C": ["pass"] * 3}
    for arm, session in sessions.items():
        session.fire("SessionStart", source="resume")
        for agent in (session, session.subagent()):
            first = agent.read()
            agent.consult()
            later = [agent.read(), agent.read()]
            assert [answer.decision for answer in (first, *later)] == expected[arm]
            assert ("billing.py" in first.context) == (arm == "C")
            assert not any("billing.py" in answer.context for answer in later)
    installed.cli("experiment", "stop")
    assert sessions["C"].subagent("late").read().decision == "deny"


@pytest.mark.install
def test_parallel_sessions_are_balanced_within_each_repository(installed, project, tmp_path):
    started(installed, 8)
    repos = (project, make_project(tmp_path / "other"))
    sessions = [installed.session(repo) for repo in repos for _ in range(6)]
    installed.cli("daemon", "start")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda each: each.prompt("Go."), [s for s in sessions for _ in range(2)]))
    drawn = arms(installed)
    assert set(Counter((each.project, drawn[each.id]) for each in sessions).values()) == {2}
    for row in installed.decisions():
        assert row["mode"] == MODES[drawn[row["session_id"]]]


def test_a_chosen_mode_or_a_bypass_wins_and_is_left_out(installed, project):
    started(installed, 8)
    for _ in range(3):
        assert installed.session(project, LEDGER_GATE_MODE="hard").read().decision == "deny"
    later_bypassed = installed.session(project)
    later_bypassed.prompt("Go.")
    transcript_of(later_bypassed).call()
    later_bypassed.environment = {"LEDGER_GATE_BYPASS": "1"}
    later_bypassed.read()
    installed.configure(gate={"mode": "off"})
    assert installed.session(project).read().decision == "pass"
    report = installed.json("experiment", "report")
    assert report["left_out"] == {"mode": 4, "bypass": 1}
    assert [arm["sessions"] for arm in report["arms"].values()] == [0, 0, 0]


def test_the_real_clients_outcomes_are_counted(client, installed, project):
    installed.cli("experiment", "start")
    read = use("Read", file_path="src/app.py")
    search = use("Bash", command="grep -rn InvoiceBuilder src")
    edit = use(
        "Edit", file_path=str(project / "src/app.py"), old_string="a + b", new_string="b + a"
    )
    script = [search, use(QUERY_TOOL, query="where is InvoiceBuilder"), search, read, edit, edit]
    run = client([*script, search], allow=["Edit", "Bash"])
    assert run.main.failures == [True, False, False, False, False, True, False]
    report = installed.json("experiment", "report")
    arm = report["sham_arms"][arms(installed)[run.result["session_id"]]]
    found, sizes = rates(arm), [len(each.text) for each in run.main.results if not each.failed]
    assert found.pop("ledger_share") == pytest.approx(sizes[0] / sum(sizes), rel=0.05)
    assert [rate * arm["active_hours"] for rate in found.values()] == pytest.approx([1] * 4)


def test_idle_time_does_not_count_and_outcomes_outlive_their_transcripts(installed, session):
    started(installed, 8)
    session.prompt("Go.")
    parent, now = transcript_of(session), time.time()
    parent.call("Edit", at=now - 600)  # copied from the session that this one was forked from
    parent.call("Bash", at=now, command="ledger-gate query total_due", result="x" * 30)
    parent.call("Grep", at=now + 60, pattern="totalDue", result="x" * 10)
    parent.call("Grep", at=now + 60, pattern="other", result="x" * 10)
    parent.subagent().call("Grep", at=now + 30, pattern="totalDue", result="x" * 50)
    parent.call("Write", at=now + 7200, result="")
    expected = {
        "tree_search_named": 10,
        "denials": 0,
        "edits": 10,
        "tree_search_after_read": 0,
        "ledger_share": 0.3,
    }
    for _ in range(2):
        arm = installed.json("experiment", "report")["arms"][arms(installed)[session.id]]
        assert rates(arm) == pytest.approx(expected)
        parent.subagent().path.unlink(missing_ok=True)
        parent.path.touch()


@pytest.mark.install
def test_a_collapse_in_edits_aborts_it_with_nobody_asking(installed, project):
    plan = started(installed, 13.9)
    sessions = one_session_for_each_arm(installed, project)
    installed.cli("daemon", "stop")
    with journal_of(installed) as database:
        for number in range(30):
            arm = "ABC"[number % 3]
            days = {8: {"active_seconds": 3600, "edits": 10 if arm == "C" else 20}}
            database.execute(
                "INSERT INTO experiment_sessions SELECT id, ?, '', '', 'A/B/C', ?, '', 0, 0, ? "
                "FROM experiments",
                (number, arm, json.dumps(days)),
            )
        plan["started_at"] -= DAY
        database.execute("UPDATE experiments SET plan = ?", (json.dumps(plan),))
    wait_until(lambda: sessions["C"].read().decision == "deny")
    report = installed.json("experiment", "report")
    assert (report["state"], report["abort"]["arm"]) == ("aborted", "C")
    assert "50% of A's edits" in installed.cli("experiment", "report").stdout


@pytest.mark.install
def test_a_change_of_policy_or_guidance_is_flagged(installed, session, project):
    write_files(project, {"CLAUDE.md": "Ask the ledger.", "AGENTS.md": "Unchanged."})
    installed.cli("experiment", "start")
    session.prompt("Go.")
    write_files(project, {"CLAUDE.md": "Never ask the ledger."})
    installed.configure(daemon={"idleMinutes": 5})
    installed.cli("experiment", "report")
    names = [change["name"] for change in installed.json("experiment", "report")["changes"]]
    assert sorted(names) == [str(project / "CLAUDE.md"), "config.json"]
