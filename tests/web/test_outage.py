"""What the console shows, and what it keeps, while its server fails or the page is reloaded."""

import re

from playwright.sync_api import expect


def fail(console):
    console.page.route("**/api/**", lambda route: route.abort())


def test_a_choice_that_fails_to_load_shows_nothing_of_the_one_before(console, session):
    session.read()
    for screen, choice, before in (
        ("activity", "Denied", "src/app.py"),
        ("overview", "30 days", "Verdicts over time"),
    ):
        console.open(screen)
        expect(console.main).to_contain_text(before)
        fail(console)
        console.press(choice)
        expect(console.main).to_contain_text("could not be loaded")
        expect(console.main).not_to_contain_text(before)
        console.sees_toast("Is ledger-gate console or serve still running?")
        console.page.unroute_all()
        expect(console.main).to_contain_text(before)


def test_the_managed_settings_shown_are_those_of_the_chosen_audience(console):
    console.open("not-allowed")
    console.press("Managed settings")
    shown = console.dialog.get_by_role("group", name="Managed settings")
    for_this_install = shown.inner_text()
    fail(console)
    console.press("For any user")
    expect(shown).not_to_have_text(for_this_install)


def test_a_reload_in_an_outage_asks_for_no_token_and_recovers(console):
    console.open("todo")
    fail(console)
    console.page.reload()
    expect(console.main).to_contain_text("The server does not answer")
    expect(console.main).not_to_contain_text("Sign in")
    console.page.unroute_all()
    expect(console.page.get_by_role("heading", name="To do")).to_be_visible()


def test_a_typed_task_outlives_a_reload_and_is_not_composed_unasked(console):
    task, prompt = (console.main.get_by_label(name) for name in ("Task", "Composed prompt"))
    console.open("compose?task=First")
    expect(prompt).to_contain_text("First")
    console.fill(Task="Second 考え")
    expect(console.page).to_have_url(re.compile("Second"))
    console.page.reload()
    expect(task).to_have_value("Second 考え")
    console.page.wait_for_load_state("networkidle")
    expect(prompt).to_have_count(0)

    console.fill(Task="Third")
    console.page.get_by_role("link", name="To do").click()
    expect(console.page.get_by_role("heading", name="To do")).to_be_visible()
    console.page.go_back()
    expect(task).to_have_value("Third")
    console.press("Compose")
    expect(prompt).to_contain_text("Third")
    console.page.reload()
    expect(prompt).to_contain_text("Third")
