"""The demo, which also gives every screen something to show to axe-core."""

from playwright.sync_api import expect

from tests.support.home import write_files
from tests.web.browser import SCREENS, console_at
from tests.web.server import Server, running

DIALOGS = {"activity?verdict=ask": "git push", "personas": "Test Writer", "agents": "Failed"}


def test_every_screen_is_accessible_and_the_demo_leaves_no_trace(
    installed, browser, project, tmp_path
):
    write_files(project, {f"src/part_{n}.py": f"PART_{n} = {n}\n" for n in range(60)})
    (scratch := tmp_path / "scratch").mkdir()
    before = set(installed.path.rglob("*"))
    with (
        running(installed, "demo", "--no-open", env={"TMPDIR": str(scratch)}) as link,
        console_at(browser, link) as console,
    ):
        console.page.set_viewport_size({"width": 1150, "height": 800})
        strip = console.page.get_by_role("region", name="Health", exact=True)
        expect(strip).to_contain_text("Disable all")
        assert (
            strip.bounding_box()["height"]
            < 2 * strip.get_by_role("button").bounding_box()["height"]
        )
        for scheme, width in (("light", 1280), ("dark", 390)):
            console.page.emulate_media(color_scheme=scheme)
            console.page.set_viewport_size({"width": width, "height": 800})
            visit_everything(console)

        console.open("compose")
        console.fill(Task="Speed up InvoiceBuilder")
        console.page.get_by_label("Add ledger pointers").check()
        console.press("Compose")
        expect(console.main).to_contain_text('orient_me("src/invoices.py")')
        console.fill(Repository=str(project))
        console.press("Compose")
        expect(console.main).to_contain_text("not one of the demo's")
        with Server(installed, console.url).client(console.bearer) as admin:
            refresh = admin.post("/api/admin/overlay/refresh", json={"root": str(project)})
            assert refresh.status_code == 409
            answers = admin.get("/api/admin/activity/report").json()["gate"]["answers"]
            passes = admin.get("/api/admin/activity/summary").json()["passes"]
            assert 0 < answers <= passes["consult"] + passes.get("release", 0)
    assert list(scratch.iterdir()) == []
    assert set(installed.path.rglob("*")) == before


def visit_everything(console):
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
