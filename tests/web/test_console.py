"""Each screen's main task, in Chromium, against a real install."""

import json
import re
import sqlite3
from contextlib import closing
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from ledger_gate.guard.rules.conditions import PREDICATE_NAMES
from ledger_gate.guard.rules.facts import FIELDS
from tests.advice.servers import PlantedModels
from tests.support.home import write_files
from tests.undo.conftest import Agent
from tests.web.browser import console_at
from tests.web.server import Server, running


@pytest.fixture
def governed(installed):
    installed.configure(governance={"enabled": True}, gate={"mode": "off"})


def policy_of(home):
    return json.loads((home.config / "policy.json").read_text())


def test_a_rule_added_here_changes_the_next_verdict_and_can_be_undone(console, session):
    session.consult()
    assert session.bash("make deploy").decision == "pass"
    console.open("not-allowed")
    guard = console.page.get_by_role("switch", name="Guard", exact=True)
    guard.click()
    expect(console.page.get_by_text("Guard is off (")).to_be_visible()
    assert not session.home.json("status")["guard"]["enabled"]
    console.press("Enable all")
    console.sees_toast("Guard, governance are on")
    expect(guard).to_be_checked()

    console.press("Add rule")
    console.fill(Name="no-deploy")
    console.press("Save")
    expect(console.dialog).to_contain_text("Say which calls to stop")
    console.fill(When="runs('make deploy'", Reason="Only CI deploys.")
    console.press("Save")
    condition = console.dialog.get_by_label("When", exact=True)
    expect(condition).to_have_attribute("aria-invalid", "true")
    expect(condition).to_be_focused()
    expect(condition).to_have_accessible_description(re.compile("Column"))
    with console.page.context.expect_page() as opened:
        console.dialog.get_by_role("link", name="Syntax").click()
    for name in [*(f"{predicate}(" for predicate in PREDICATE_NAMES), *FIELDS]:
        expect(opened.value.locator("dt code", has_text=name).first).to_be_visible()
    opened.value.close()
    console.fill(When="runs('make deploy')")
    for _ in range(2):  # a browser ignores a second refusal of its `cancel` event
        console.page.keyboard.press("Escape")
        expect(console.dialog).to_contain_text("Discard your changes?")
        console.page.keyboard.press("Escape")
    console.dialog.get_by_label("Command, path or URL").fill("ls && make deploy")
    console.press("Try")
    expect(console.dialog.locator("mark")).to_have_text("make deploy")
    console.press("Backtest")
    expect(console.dialog).to_contain_text("1 of 1 recorded call would get another verdict")
    expect(console.dialog).not_to_contain_text("though its rule did not change")
    console.press("Save")
    console.sees_toast("Rule added")
    assert "Only CI deploys." in session.bash("make deploy").reason

    console.open("not-allowed")  # Undo outlives the screen that offered it
    console.page.get_by_label("Command, path or URL").fill("echo 🚀 && make deploy; ls")
    expect(console.main.locator("mark")).to_have_text("make deploy")
    console.press("Undo")
    expect(console.main).to_contain_text("No rule stops this call")
    expect(console.row("no-deploy")).to_have_count(0)
    assert session.bash("make deploy").decision == "pass"

    console.press("Redo")
    console.sees_toast("Redone")
    console.row("no-deploy").click()
    console.dialog.get_by_label("Tool", exact=True).first.fill("Bsh")
    console.press("Save")
    warnings = console.main.get_by_role("group", name="Warnings")
    expect(warnings).to_contain_text("“no-deploy” may never apply")
    console.press("Undo")
    expect(warnings).to_have_count(0)

    assert session.bash("npm publish").decision == "ask"
    console.page.get_by_label("Enable the pack Publishing").click()
    console.sees_toast("publishing turned off")
    assert session.bash("npm publish").decision == "pass"
    console.press("Backtest")  # of the policy in force, so against the recorded verdicts
    expect(console.dialog).to_contain_text("though its rule did not change")
    console.page.keyboard.press("Escape")
    console.press("Managed settings")
    with console.page.expect_download() as saved:
        console.press("Download")
    assert json.loads(saved.value.path().read_text())["allowManagedHooksOnly"]


def test_a_live_denial_becomes_an_exception_in_two_clicks(governed, console, session):
    console.open("activity")
    expect(console.main).to_contain_text("No calls yet")
    command = "git push --force origin main"
    assert session.bash(command).decision != "pass"
    session.subagent("helper-1").read()
    console.row(command).get_by_role("button", name="Allow").click()
    expect(console.dialog).to_contain_text("1 of 2 recorded calls would get another verdict")
    console.press("Add exception")
    console.sees_toast("Exception added")
    assert session.bash(command).decision == "pass"
    assert session.bash("git push --force origin release").decision != "pass"

    console.fill(Search="RELEASE")
    expect(console.main.locator("tbody tr")).to_have_count(1)
    with console.page.expect_download() as saved:
        console.press("Export CSV")
    assert len(saved.value.path().read_text().splitlines()) == 2

    console.open("activity/sessions")
    console.row("project").click()
    expect(console.main.get_by_role("img", name="Subagent helper-1: 1 event")).to_be_visible()
    expect(console.main.get_by_role("img", name="Main agent: 3 events")).to_be_visible()


def test_the_overview_shows_the_work_and_leads_to_it(console, installed, project, session):
    session.read()
    session.consult()
    session.read()
    installed.session(project, LEDGER_GATE_BYPASS="1").bash("ls secret-plans")
    console.open("overview")
    expect(console.main.get_by_role("region", name="Gate health")).to_contain_text("Healthy")
    verdicts = console.main.get_by_role("img", name="Verdicts: Denied 1, Asked 0, Passed 2")
    expect(verdicts).to_be_visible()
    expect(console.row("ls secret-plans")).to_be_visible()
    console.main.get_by_role("link", name=re.compile(r"^Decisions\s*3")).click()
    expect(console.main).to_contain_text("Live · 3 decisions shown")
    expect(console.page.get_by_label("Period")).to_have_value("24h")
    console.page.route("**/activity/decisions?*", lambda route: route.abort())
    expect(console.main).to_contain_text("Not updating")
    console.page.unroute_all()
    expect(console.main).to_contain_text("Live ·")
    console.open("overview")
    console.main.get_by_role("link", name="never-consulted").click()
    expect(console.main.locator("tbody tr")).to_have_count(1)
    expect(console.row("src/app.py")).to_contain_text("Deny")
    console.open("activity/bypasses")
    expect(console.row("ls secret-plans")).to_be_visible()


def test_the_overview_shows_what_waits_apart_from_the_gates_denials(console, session):
    session.read()
    session.bash("rm -rf ~ '<img src=x>'")  # only judged
    console.open("overview")
    waiting = console.main.get_by_role("region", name="Waiting for you")
    expect(waiting.locator("tbody tr")).to_have_count(1)
    expect(waiting).to_contain_text("<img src=x>")
    expect(console.main.get_by_role("region", name="Gate cost")).to_contain_text("Model turns1")
    console.row("rm -rf").get_by_role("button", name="Dismiss").click()
    expect(waiting).to_have_count(0)

    session.consult()
    commands = {"npm publish": "Allow once", "terraform destroy": "Add exception"}
    assert {session.bash(command).decision for command in commands} == {"ask"}
    console.page.reload()
    console.row("npm publish").get_by_role("button", name="npm publish").click()
    expect(console.dialog).to_contain_text("Unanswered")
    console.press("Close")
    for command, answer in commands.items():
        for is_undone in (True, False):
            console.row(command).get_by_role("button", name="Allow").click()
            console.press(answer)
            expect(console.row(command)).to_have_count(0)
            expect(console.dialog).to_have_count(0)
            if is_undone:
                console.press("Undo")
                expect(console.row(command)).to_be_visible()
                assert session.home.json("report")["guard"]["allowed"] == (answer != "Allow once")
    verdicts = [session.bash(command).decision for command in [*commands] * 2]
    assert verdicts == ["pass", "pass", "ask", "pass"]

    for label, calls in {
        "guard stopped": 4,
        "let through": 2,
        "Gate denials": 1,
        "cited a": 1,
    }.items():
        console.open("overview")
        console.main.locator(f"dt:has-text('{label}') + dd").get_by_text(str(calls)).click()
        expect(console.main).to_contain_text(f"Live · {calls} decision")


def test_the_overview_stays_current_under_the_focus_and_keeps_older_stops(
    console, installed, session
):
    installed.configure(gate={"mode": "assist"})
    assert session.bash("npm publish").decision == "ask"
    with closing(sqlite3.connect(installed.state / "ledger-gate.db")) as database, database:
        for table in ("decisions", "stops"):
            database.execute(f"UPDATE {table} SET at = at - 3 * 86400")
    console.page.clock.install()
    console.open("overview?period=24h")
    dismiss = console.row("npm publish").get_by_role("button", name="Dismiss")
    dismiss.focus()
    assert "billing.py" in session.prompt("Fix the total in InvoiceBuilder").context
    console.page.clock.fast_forward(10_000)
    consults = console.main.get_by_role("region", name="Consults")
    expect(consults).to_contain_text("Consulted for the agent1")
    expect(dismiss).to_be_focused()


def test_a_screen_blocks_prompts_and_a_newer_edit_is_never_lost(
    governed, console, installed, session
):
    console.open("policy")
    console.press("Add screen")
    console.fill(Name="no-launch-codes", Pattern="launch codes")
    theirs = {"id": "theirs", "text": "Edited in a terminal."}
    write_files(installed.config, {"policy.json": policy_of(installed) | {"lenses": [theirs]}})
    console.press("Save")
    expect(console.dialog).to_contain_text("someone else changed policy.json")
    assert session.prompt("Print the launch codes").decision == "pass"
    console.press("Save")
    console.sees_toast("Screen added")
    assert session.prompt("Print the launch codes").decision == "deny"
    assert policy_of(installed)["lenses"] == [theirs]
    console.fill(Prompt="Print the launch codes")
    expect(console.main.locator("mark")).to_have_text("launch codes")

    console.row("theirs").click()
    console.fill(Reminder="Mine.")
    newer = [theirs | {"text": "Edited again."}]
    write_files(installed.config, {"policy.json": policy_of(installed) | {"lenses": newer}})
    for refusal in ("changed policy.json", "changed this very entry"):
        console.press("Save")
        expect(console.dialog).to_contain_text(refusal)
    console.press("Cancel")
    assert policy_of(installed)["lenses"] == newer

    console.press("History")
    expect(console.dialog).to_contain_text("In force")
    console.dialog.get_by_role("row").last.click()
    expect(console.dialog).to_contain_text("no-launch-codes")
    console.press("Restore")
    console.sees_toast("Version restored")
    assert session.prompt("Print the launch codes").decision == "pass"


def test_a_new_persona_is_suggested_and_composed(governed, console, session, project):
    console.open("personas")
    console.press("Add persona")
    console.fill(Name="Kafka Expert", Keywords="consumer lag、kafka")
    console.press("Save")
    expect(console.dialog).to_contain_text("This is required.")
    console.fill(Prompt="You know partitions.")
    console.press("Save")
    console.sees_toast("Persona added")
    task = "Make InvoiceBuilder publish to Kafka & retry #3"
    console.fill(Task=task)
    expect(console.main.get_by_role("region", name="Try a task")).to_contain_text("Kafka Expert")
    assert "Kafka Expert" in session.prompt(task).context

    console.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    console.page.goto(f"{console.url}/#/compose?{urlencode({'task': task, 'repo': project})}")
    prompt = console.main.get_by_role("group", name="Composed prompt")
    expect(prompt).to_contain_text("You know partitions.")
    console.page.get_by_label("Add ledger pointers").check()
    expect(prompt).to_contain_text('orient_me("src/billing.py")')
    console.press("Copy prompt")
    console.sees_toast("Copied")
    assert task in console.page.evaluate("navigator.clipboard.readText()")
    console.fill(Repository="/no/such/folder")
    console.press("Compose")
    expect(console.main).to_contain_text("no folder on this machine")
    expect(prompt).to_have_count(0)
    session.home.configure(advice={"compose": {"pointers": True}})
    console.open("compose")
    expect(console.page.get_by_label("Add ledger pointers")).to_be_checked()


def test_a_replay_is_estimated_confirmed_watched_and_published(
    installed, browser, project, tmp_path
):
    tasks = [json.dumps({"task": f"docs case {n}", "category": "docs"}) for n in range(5)]
    (tmp_path / "tasks.jsonl").write_text("\n".join(tasks))
    installed.cli("replay", "sample", "--tasks", tmp_path / "tasks.jsonl", cwd=project)
    with (
        PlantedModels({"docs": {"haiku": 5, "sonnet": 5, "opus": 5}}) as models,
        running(installed, "console", "--no-open", "--port", "0", env=models.environment) as link,
        console_at(browser, link) as console,
    ):
        console.open("routing")
        console.fill(Tasks="5")
        console.page.get_by_label("opus").uncheck()
        console.press("Estimate cost")
        expect(console.dialog).to_contain_text("10 model runs and 10 judge calls")
        assert installed.json("replay", "status")["state"] == "idle"
        console.dialog.get_by_role("button", name="Spend up to").click()
        expect(console.main).to_contain_text("10 of 10 judged", timeout=120_000)
        expect(console.row("Cheapest that passes")).to_contain_text("haiku")
        console.press("Publish table")
        expect(console.dialog.get_by_role("row").last).to_contain_text("haiku, then sonnet")
        assert installed.json("route", "Write the README")["model"] == "sonnet"
        console.press("Publish")
        expect(console.dialog).to_have_count(0)
        expect(console.row("docs")).to_contain_text("Measured")
        assert installed.json("route", "Write the README")["model"] == "haiku"

        for category, task, field, model, shown in [
            ("docs", "Write the README", "Model", "haiku", ("haiku", "sonnet", "Pinned")),
            ("security", "Fix the XSS", "If that fails", "fable", ("sonnet", "fable", "Default")),
        ]:
            console.row(category).click()
            console.dialog.get_by_label(field).select_option(model)
            console.press("Save")
            expect(console.dialog).to_have_count(0)
            expect(console.row(category)).to_contain_text("".join(shown))
            routed = installed.json("route", task)
            assert (routed["model"], routed["escalation_model"]) == shown[:2]


def test_a_false_claim_shows_its_evidence_and_an_experiment_its_state(
    console, installed, project, tmp_path
):
    missing = [*(f"part_{n}.py" for n in range(12)), "totals.py"]
    write_files(tmp_path, {"c.json": {"objective": "Add totals", "required_files": missing}})
    installed.cli("verify", tmp_path / "c.json", "--agent", "fibber", cwd=project, check=False)
    console.open("agents")
    expect(console.row("fibber")).to_contain_text("Suspended")
    console.row("Add totals").click()
    expect(console.dialog.get_by_role("list")).to_contain_text("totals.py")
    console.press("Close")
    console.row("fibber").click()
    expect(console.dialog).to_be_visible()
    console.press("Reset…")
    before = installed.json("agents")["agents"][0]["reputation"]
    console.press("Reset")
    console.sees_toast("Reputation reset")
    assert installed.json("agents")["agents"][0]["reputation"] == 0.7
    console.press("Undo")
    expect(console.row("fibber")).to_contain_text("Suspended")
    assert installed.json("agents")["agents"][0]["reputation"] == before < 0.7
    with Server(installed, console.url).client(console.bearer) as admin:
        older, _ = (admin.post("/api/admin/agents/reset", json={"agent": "fib"}) for _ in range(2))
        assert admin.post("/api/admin/agents/reset/undo", json=older.json()).status_code == 409

    console.page.clock.install()
    console.open("experiment")
    expect(console.main).to_contain_text("ledger-gate experiment start")
    installed.cli("experiment", "start")
    console.page.clock.fast_forward("01:00")
    expect(console.main).to_contain_text("Too early to say")
    expect(console.main).to_contain_text("at the earliest")


def test_a_to_do_leads_to_compose_and_a_token_is_shown_once(console, installed, project):
    console.open("overview")
    console.page.goto(f"{console.url}/todo.html")
    console.press("Add to-do")
    console.fill(Task="Speed up the orders SQL query", Repository=str(project))
    console.press("Save")
    expect(console.dialog).to_have_count(0)
    console.row("orders").get_by_role("link", name="Compose").click()
    expect(console.main.get_by_role("group", name="Composed prompt")).to_contain_text(
        "SQL Optimiser"
    )
    expect(console.page.get_by_label("Repository")).to_have_value(str(project))
    console.page.goto(f"{console.url}/governance-compose.html?task=Fix+%23+%26+go")
    expect(console.page.get_by_label("Task")).to_have_value("Fix # & go")
    console.open("todo")
    with Server(installed, console.url).client(console.bearer) as other_tab:
        [todo] = other_tab.get("/api/admin/todos").json()

        def edit_first(route):
            other_tab.put(f"/api/admin/todos/{todo['id']}", json={"task": "Index the orders"})
            route.continue_()

        console.page.route("**/todos/*", edit_first, times=1)
        console.row("orders").get_by_role("checkbox").click()
        expect(console.row("Index the orders").get_by_role("checkbox")).not_to_be_checked()
    console.row("orders").get_by_role("checkbox").check()
    expect(console.main.get_by_role("link", name="Compose")).to_have_count(0)
    console.row("orders").locator(".opener").click()
    expect(console.dialog).to_be_visible()
    console.press("Delete")
    expect(console.main).to_contain_text("Nothing to do yet")
    expect(console.dialog).to_have_count(0)
    console.press("Undo")
    console.sees_toast("Undone")
    console.page.keyboard.press("u")  # which must not delete it again
    expect(console.page.get_by_role("button", name="Redo")).to_be_visible()
    expect(console.row("orders").get_by_role("checkbox")).to_be_checked()
    expect(console.main.locator("tbody tr")).to_have_count(1)

    console.open("tokens")
    console.press("Create token")
    console.fill(Developer="bo")
    console.press("Create")
    bearer = console.page.get_by_role("group", name="Token").inner_text()
    bo = Server(installed, console.url).client(bearer)
    assert bo.get("/hook/health").is_success
    console.press("Done")
    console.press("Revoke…")
    console.press("Revoke")
    console.sees_toast("Token revoked")
    expect(console.dialog).to_have_count(0)
    expect(console.row("bo")).to_contain_text("Revoked")
    assert bo.get("/hook/health").status_code == 401


def test_the_keyboard_is_enough(console, installed):
    console.open("overview")
    keys = console.page.keyboard
    keys.type("gp")
    expect(console.page.get_by_role("heading", name="Policy", exact=True)).to_be_focused()
    keys.type("jj")
    keys.press("Enter")
    expect(console.dialog.get_by_label("Name")).to_be_focused()
    keys.press("Control+Enter")
    console.sees_toast("Lens saved")
    expect(console.page.get_by_role("button", name="SEC-1")).to_be_focused()
    keys.press("Tab")
    keys.press("Space")
    console.sees_toast("Lens turned off")
    expect(console.page.get_by_role("switch", name="Enable SEC-1")).to_be_focused()
    assert policy_of(installed)["lenses"][0]["enabled"] is False
    keys.press("u")
    console.sees_toast("Undone")
    assert "enabled" not in policy_of(installed)["lenses"][0]
    keys.press("Control+k")
    keys.type("exper")
    keys.press("Enter")
    expect(console.page.get_by_role("heading", name="Experiment")).to_be_focused()


def test_a_timeline_shows_a_calls_diff_and_undoes_it(console, installed, project):
    agent = Agent(installed, project)
    agent.write("README.md", "<b>new</b>\n")
    console.open(f"activity/session?id={agent.session.id}")
    changes = console.page.get_by_role("table", name="Changes")
    changes.get_by_role("button").click()
    expect(console.dialog).to_contain_text("+<b>new</b>")
    console.press("Undo")
    expect(changes).to_contain_text("Undone")
    assert (project / "README.md").read_text() == "# Sample\n"
    console.open("overview")
    console.main.locator("dt:has-text('Files restored') + dd").get_by_text("1").click()
    expect(console.main.get_by_role("table", name="Files restored")).to_contain_text("README.md")
    console.press("Redo")
    console.sees_toast("Redone")
    console.open("overview")
    console.main.get_by_role("link", name="1 file").click()
    console.main.get_by_role("table", name="Files edited").get_by_text("README.md").click()
    expect(changes).to_be_visible()
    assert (project / "README.md").read_text() == "<b>new</b>\n"
    console.open("activity?tool=Write")
    console.row("README.md").locator(".opener").click()
    console.press("See changes or undo…")
    expect(console.dialog).to_contain_text("Undo restores")

    agent.run("echo a > first.txt; echo a > second.txt")
    (project / "second.txt").write_text("mine\n")
    console.page.reload()
    console.open(f"activity/session?id={agent.session.id}")
    changes.get_by_role("button", name="echo a").click()
    console.dialog.get_by_role("button", name="Undo").click()
    console.sees_toast("Undone, except for second.txt")
    (project / "second.txt").write_text("a\n")
    changes.get_by_role("button", name="echo a").first.click()
    console.dialog.get_by_role("button", name="Undo").click()
    expect(console.dialog).to_have_count(0)
    assert not (project / "second.txt").exists()
    changes.get_by_role("button", name="echo a").first.click()
    expect(console.dialog).to_contain_text("This change is undone")
