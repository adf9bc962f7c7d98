"""The system's Chromium, pointed at a console."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.tools import npm_tool

expect.set_options(timeout=20_000)

SCREENS = (
    "overview",
    "activity",
    "activity/sessions",
    "activity/bypasses",
    "activity/edited",
    "activity/restored",
    "policy",
    "not-allowed",
    "not-allowed/syntax",
    "routing",
    "personas",
    "compose",
    "todo",
    "tokens",
    "agents",
    "experiment",
)


@contextmanager
def chromium():
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        )


class Console:
    """One tab. `errors` holds what its scripts threw, and what its security policy refused."""

    def __init__(self, context, link):
        self.url = link.partition("/#")[0]
        self.page, self.errors = context.new_page(), []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._note)
        self.page.goto(link)
        self.main, self.dialog = self.page.locator("main"), self.page.get_by_role("dialog").last

    def _note(self, message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.errors.append(message.text)

    @property
    def bearer(self):
        return self.page.evaluate("localStorage['ledger-gate.session']")

    def open(self, place):
        self.page.wait_for_selector("main[aria-busy=false]")
        self.page.evaluate(
            """place => {
                document.querySelector("main").ariaBusy = "true";
                history.pushState(null, "", `#/${place}`);
                dispatchEvent(new HashChangeEvent("hashchange"));
            }""",
            place,
        )
        self.page.wait_for_selector("main[aria-busy=false]")
        assert "could not be loaded" not in self.main.inner_text()

    def press(self, name):
        self._topmost().get_by_role("button", name=name, exact=True).first.click()

    def fill(self, **values):
        """Type into fields, named by their labels with underscores for spaces."""
        for label, value in values.items():
            self._topmost().get_by_label(label.replace("_", " "), exact=True).fill(value)

    def row(self, text):
        return self._topmost().get_by_role("row").filter(has_text=text).first

    def sees_toast(self, text):
        expect(self.page.get_by_role("status")).to_contain_text(text)

    def serious_findings(self):
        """What axe-core rates serious or critical, and anything wider than the window."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate((npm_tool("axe-core", "4.10.3") / "axe-core/axe.min.js").read_text())
        found = self.page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")
        findings = [
            (one["id"], one["nodes"][0]["html"][:200], one["nodes"][0]["failureSummary"])
            for one in found["violations"]
            if one["impact"] in ("serious", "critical")
        ]
        overflows = """[document.documentElement, ...document.querySelectorAll("dialog")]
            .some((element) => element.scrollWidth > element.clientWidth)"""
        return findings + ["wider than the window"] * self.page.evaluate(overflows)

    def _topmost(self):
        """Looked up at each try, because a dialog may still be opening or closing."""
        return self.page.locator("body").or_(self.page.get_by_role("dialog")).last


@contextmanager
def console_at(browser, link, **options):
    context = browser.new_context(locale="en-US", reduced_motion="reduce", **options)
    try:
        console = Console(context, link)
        yield console
        assert console.errors == []
    finally:
        context.close()
