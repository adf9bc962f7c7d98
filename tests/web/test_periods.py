"""Periods and long lists, in a time zone whose days start at half past in UTC."""

from contextlib import closing
from datetime import datetime, time
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from ledger_gate.store import journal
from ledger_gate.store.sqlite import SqliteDatabase
from tests.web.browser import console_at
from tests.web.server import running

ZONE = ZoneInfo("Asia/Kolkata")


def test_a_day_starts_at_local_midnight_and_no_list_ends_unsaid(installed, browser):
    today = datetime.combine(datetime.now(ZONE), time(), ZONE)
    seconds = [0] * 101 + [-1, -29 * 86_400, -29 * 86_400 - 1]
    with (
        running(installed, "console", "--no-open", "--port", "0") as link,
        console_at(browser, link, timezone_id=ZONE.key) as console,
    ):
        path = str(installed.state / "ledger-gate.db")
        with closing(SqliteDatabase(path)) as database, database.transaction():
            for n, later in enumerate(seconds):
                call = {"call_id": f"c{n}", "session_id": f"s{n}", "at": today.timestamp() + later}
                outcome = {"verdict": "pass", "rule": "bypass", "gate": "bypass"}
                journal.record(database, journal.Entry(event="PreToolUse", **call, **outcome))
        console.open("overview?period=30d")
        expect(console.main.get_by_role("link", name="Bypassed")).to_contain_text("103")
        console.main.locator(".column").nth(29).hover()
        readout = console.main.locator("figure .legend").first
        expect(readout).to_contain_text("Passed 101")
        expect(readout).to_contain_text(f"{today:%b} {today.day}")

        console.main.get_by_role("link", name="Review all").click()
        for tab in ("Bypasses", "Sessions"):
            console.main.get_by_role("link", name=tab, exact=True).click()
            rows = console.main.get_by_role("table", name=tab).locator("tbody tr")
            expect(rows).to_have_count(100)
            console.press("Show more")
            expect(rows).to_have_count(103)
        console.page.get_by_label("Period").select_option("All time")
        expect(rows).to_have_count(100)
        console.press("Show more")
        expect(rows).to_have_count(104)
