"""The console and its queries on PostgreSQL."""

import time
from contextlib import closing

import msgspec
import pytest
from playwright.sync_api import expect

from ledger_gate.activity import bypasses, search, summary
from ledger_gate.store import journal
from ledger_gate.store.postgres import PostgresDatabase
from ledger_gate.store.sqlite import IN_MEMORY, SqliteDatabase
from tests.team.deployment import push, record, report
from tests.web.browser import SCREENS, console_at

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def fleet(team):
    for name, told in (
        ("ana", report(verdicts=3) | {"clients": ["codex", "gemini"]}),
        ("zed", report("SILENT", silent_sessions=1, missed_calls=4) | {"name": MARKUP}),
    ):
        with team.replica.client(team.token(name, f"team-{name}")) as client:
            records = [record(verdict="deny", rule="git.force"), record(rule="bypass"), record()]
            push(client, records, report=told).raise_for_status()
    return team


@pytest.fixture
def console(fleet, browser):
    with console_at(browser, fleet.replica.url) as opened:
        opened.fill(Or_use_an_admin_token=fleet.admin_token)
        opened.press("Sign in")
        yield opened


def test_the_same_queries_give_the_same_answers_on_both_engines(postgres):
    hour = int(time.time() // 3600)
    wanted = [{}, {"verdict": "deny", "team": "t1"}, {"text": "50%_ÉX"}, {"text": "gReP"}]
    starts = range((hour - 30) * 3600, hour * 3600, 19_800)  # every other one splits an hour
    wanted += [{"since": starts[-1], "judged": True, "decided_by": "r"}]

    def answers(database):
        for n in range(1500):
            entry = journal.Entry(
                call_id=str(n),
                at=(hour - 30) * 3600 + n * 72,
                developer=f"dev{n % 7}",
                team=f"t{n % 7 % 2}",
                session_id=f"s{n // 50}",
                event="PreToolUse",
                tool=("Read", "Grep")[n % 2],
                verdict=("pass", "pass", "deny")[n % 3],
                rule=("bypass", "consult", "r", "", "")[n % 5],
                gate=("bypass", "consult", "bypass", "", "")[n % 5],
                subject="50%_Éx" if n % 400 == 0 else "",
                microseconds=n * 13,
            )
            journal.record(database, entry)
        found = [
            [search.find(database, search.Wanted(**each), 20) for each in wanted],
            [summary.summarize(database, starts, name) for name in ("", "t0")],
            search.sessions(database, 30, team="t1"),
            search.names(database),
            bypasses.review(database, 0),
        ]
        return msgspec.to_builtins(found)

    with closing(PostgresDatabase(postgres.new_database())) as database:
        assert answers(database) == answers(SqliteDatabase(IN_MEMORY))


def test_every_page_answers_or_says_that_its_text_stays_on_the_laptop(fleet):
    needs = {"file": "policy.json", "revision": fleet.forbid("terraform")}
    stay = []
    for path, methods in fleet.get("/openapi.json")["paths"].items():
        if "get" in methods:
            names = {each["name"] for each in methods["get"].get("parameters", ())}
            reply = fleet.admin.get(path, params={n: needs[n] for n in names & needs.keys()})
            if reply.status_code != 200:
                assert "stay on each laptop" in reply.text, path
                stay.append(path.rpartition("/")[2])
    assert "task-clusters" in stay and "fleet" not in stay


def test_an_admin_finds_the_silent_laptop_and_starts_an_experiment(console, fleet):
    for screen in (*SCREENS, "teams", "audit"):
        console.open(screen)
    expect(console.main).to_contain_text("Intact")
    expect(console.row("Created token")).to_contain_text("zed (team-zed, developer)")
    console.page.get_by_role("link", name="See which").click()
    expect(console.main.get_by_role("row").nth(1)).to_contain_text("Silent")
    assert console.serious_findings() == []
    console.press("zed")
    expect(console.dialog).to_contain_text(MARKUP)
    console.dialog.get_by_role("link", name="Show activity").click()
    expect(console.row("git.force")).to_be_visible()

    console.open("activity/sessions")
    expect(console.row("zed")).to_contain_text("claude")
    console.open("fleet")
    expect(console.row("ana")).to_contain_text("codex, gemini")

    console.press("Enable all")
    console.press("Disable all")
    expect(console.dialog).to_contain_text("may go off on 2 laptops")
    assert fleet.get("/api/admin/governance/enabled")["enabled"]
    console.press("Stop holding")
    expect(console.dialog).to_have_count(0)
    console.open("audit")
    console.row("Stopped holding governance").get_by_role("button").click()
    expect(console.dialog).to_contain_text('"enabled": false')
    console.open("tokens")
    console.row("root").get_by_role("button").click()
    expect(console.dialog).to_contain_text("last admin token")

    console.open("experiment")
    console.press("Start…")
    console.fill(Fewest_days="30")
    console.press("Start")
    expect(console.dialog).to_contain_text("multiple of 7")
    console.fill(Fewest_days="35")
    console.press("Start")
    expect(console.main).to_contain_text("Too early to say")
    plan = fleet.get("/api/admin/experiment")["plan"]
    assert (plan["min_days"], plan["sessions_per_arm"]) == (35, 600)

    console.page.set_viewport_size({"width": 390, "height": 800})
    for screen in ("fleet", "experiment", "audit", "tokens", "teams"):
        console.open(screen)
        assert console.serious_findings() == []
    console.row("team-zed").get_by_role("link", name="3", exact=True).click()
    expect(console.main).to_contain_text("3 decisions shown")
    console.open("overview?team=team-ana")
    expect(console.main).to_contain_text("Healthy")

    with fleet.replica.client(fleet.token("solo")) as client:
        push(client, [record(), record()], report=report()).raise_for_status()
    fleet.token("has-not-joined")
    fleet.query("UPDATE laptops SET heard_at = 0 WHERE developer = 'solo'")
    console.page.set_viewport_size({"width": 1280, "height": 800})
    console.open("overview")
    expect(console.main).to_contain_text("1 laptop not heard from")
    for count, rows in (("2", 2), ("1", 1)):  # its decisions, and its laptops
        console.open("teams")
        console.row("No team").get_by_role("link", name=count, exact=True).click()
        expect(console.main.get_by_role("row").filter(has_text="solo")).to_have_count(rows)
        expect(console.main.get_by_role("row")).to_have_count(rows + 1)


def test_a_choice_that_fails_to_load_shows_nothing_of_the_one_before(console):
    for screen, before, choose in (
        ("teams", "team-zed", lambda: console.press("30 days")),
        (
            "experiment",
            "No experiment",
            lambda: console.page.get_by_label("Team").select_option("team-ana"),
        ),
    ):
        console.open(screen)
        console.page.route("**/api/admin/**", lambda route: route.abort())
        choose()
        expect(console.main).to_contain_text("could not be loaded")
        expect(console.main).not_to_contain_text(before)
        console.page.unroute_all()
        console.press("Try again")
        expect(console.main).to_contain_text(before)


def test_an_old_copy_of_a_to_do_cannot_replace_or_delete_a_newer_one(team):
    first, second = {"task": "One", "done": True}, {"task": "Two"}
    path = f"/api/admin/todos/{team.admin.post('/api/admin/todos', json=first).json()['id']}"
    assert team.admin.put(path, json=second | {"was": first}).status_code == 200
    assert team.admin.put(path, json=first | {"was": first}).status_code == 409
    assert team.admin.request("DELETE", path, json={"was": first}).status_code == 409
    assert [todo["task"] for todo in team.get("/api/admin/todos")] == ["Two"]
    assert team.admin.delete(path).json() is True
