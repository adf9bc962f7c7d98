"""The Activity screen, where laptops' records arrive in any order."""

import re
import time

from playwright.sync_api import expect

from tests.team.deployment import push, record
from tests.web.browser import console_at


def test_records_are_listed_by_when_they_were_made(team, ana, browser):
    def arrive(*minutes):
        records = [record(at=now - 60 * age, rule=f"{age}-minutes-old") for age in minutes]
        push(ana, records).raise_for_status()

    def expect_order(*minutes):
        rows = console.main.get_by_role("row").filter(has_text="minutes-old")
        expect(rows).to_have_text([re.compile(f"{age}-minutes-old") for age in minutes])

    now = time.time()
    team.query("UPDATE tokens SET created_at = 0")
    arrive(2, 6, 4)
    with console_at(browser, team.replica.url) as console:
        console.fill(Or_use_an_admin_token=team.admin_token)
        console.press("Sign in")
        console.open("activity?developer=ana")
        console.page.mouse.move(0, 0)
        expect_order(2, 4, 6)
        arrive(1, 7, 3)
        expect_order(1, 2, 3, 4, 6, 7)


def test_a_session_that_changed_hands_is_shown_as_each_developers_own(team, ana, browser):
    push(ana, [record(rule="of-ana")]).raise_for_status()
    with team.replica.client(team.token("carl")) as carl:
        push(carl, [record(rule="bypass")], laptop="laptop-two").raise_for_status()
    with console_at(browser, team.replica.url) as console:
        console.fill(Or_use_an_admin_token=team.admin_token)
        console.press("Sign in")
        for screen in ("activity/sessions", "activity/bypasses"):
            console.open(screen)
            console.row("carl").click()
            expect(console.main).to_contain_text("1 event")
            expect(console.main).to_contain_text("carl ·")
            expect(console.main).not_to_contain_text("of-ana")
