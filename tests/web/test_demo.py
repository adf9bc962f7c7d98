"""The demo, which also gives every screen something to show to axe-core."""

import pytest
from playwright.sync_api import expect

from tests.support.home import write_files
from tests.web.browser import SCREENS, console_at
from tests.web.server import GOVERNANCE, Server, running

DIALOGS = {"activity?verdict=ask": "git push", "personas": "Test Writer", "agents": "Failed"}


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_every_screen_is_accessible_and_the_demo_leaves_no_trace(
    installed, browser, tmp_path, scheme, width
):
    before = set(installed.path.rglob("*"))
    look = {"color_scheme": scheme, "viewport": {"width": width, "height": 800}}
    with (
        running(installed, "demo", "--no-open", env={"TMPDIR": str(tmp_path)}) as link,
        console_at(browser, link, **look) as console,
    ):
        expect(console.page.get_by_text("Sample data").locator("visible=true")).to_have_count(1)
        for place in SCREENS:
            console.open(place)
            assert console.serious_findings() == [], place
        expect(console.main).to_contain_text("Adopt B")
        expect(console.main.get_by_role("img", name="C against A")).to_have_count(5)
        for place, row in DIALOGS.items():
            console.open(place)
            console.row(row).locator(".opener").click()
            expect(console.dialog).to_be_visible()
            assert console.serious_findings() == [], place
            console.press("Close")
        console.open("compose")
        console.fill(Task="Speed up InvoiceBuilder")
        console.page.get_by_label("Add ledger pointers").check()
        console.press("Compose")
        expect(console.main).to_contain_text('orient_me("src/invoices.py")')
    assert list(tmp_path.iterdir()) == []
    assert set(installed.path.rglob("*")) == before


def test_the_demo_indexes_no_folder_of_the_users(installed, project):
    write_files(project, {f"src/part_{n}.py": f"PART_{n} = {n}\n" for n in range(60)})
    before = set(installed.path.rglob("*"))
    with running(installed, "demo", "--no-open") as link:
        server = Server(installed, link.partition("/#")[0])
        with server.client(link.partition("code=")[2]) as newcomer:
            bearer = newcomer.post("/api/console/session").json()["bearer"]
        with server.client(bearer) as admin:
            task = {"task": "Explain PART_7", "repo": str(project), "pointers": True}
            assert admin.post(f"{GOVERNANCE}/compose", json=task).json()["field"] == "repo"
            refresh = admin.post("/api/admin/overlay/refresh", json={"root": str(project)})
            assert refresh.status_code == 409
    assert set(installed.path.rglob("*")) == before
