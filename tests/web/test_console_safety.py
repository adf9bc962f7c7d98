"""Hostile text, other sites, and who is let in."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

from playwright.sync_api import expect

from tests.support.home import make_project, write_files
from tests.web.browser import SCREENS, Console, console_at
from tests.web.server import GOVERNANCE

MARKUP = "<img src=x class=planted onerror=alert(1)>"


def test_markup_stays_text(console, installed, tmp_path):
    installed.configure(governance={"enabled": True})
    policy = {
        "blockedActions": [{"id": "markup", "when": f"cmd ~= '{MARKUP}'", "reason": MARKUP}],
        "lenses": [{"id": "lens", "text": MARKUP}],
    }
    persona = {"name": MARKUP, "wrapperPrompt": MARKUP, "triggers": {"keywords": ["planted"]}}
    write_files(installed.config, {"policy.json": policy, "personas.json": {"personas": [persona]}})
    session = installed.session(make_project(tmp_path / MARKUP), LEDGER_GATE_BYPASS="1")
    session.read(MARKUP)
    session.subagent(MARKUP).bash(f"echo '{MARKUP}' \u202e")

    places = ("activity", "activity/sessions", "activity/bypasses", "policy", "not-allowed")
    others = ("personas", f"activity/session?id={session.id}", f"compose?task={quote(MARKUP)}")
    for place in ("overview", *places, *others):
        console.open(place)
        expect(console.main).to_contain_text(MARKUP)
        assert console.page.locator(".planted").count() == 0, place
    console.open("activity")
    console.row("echo").click()
    expect(console.dialog).to_contain_text(f"echo '{MARKUP}' \\u202e")
    assert console.page.locator(".planted").count() == 0

    assert console.errors == []
    refusal = console.page.evaluate(
        "text => { try { document.body.innerHTML = text } catch (error) { return error.name } }",
        MARKUP,
    )
    assert refusal == "TypeError"
    console.page.wait_for_timeout(100)
    console.errors.clear()


def test_another_origin_can_neither_read_nor_write(console, server, installed, tmp_path):
    console.open("overview")
    bearer = server.token("leaked", "--admin")
    other = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    )
    threading.Thread(target=other.serve_forever, daemon=True).start()
    page = console.page.context.new_page()
    page.goto(f"http://127.0.0.1:{other.server_port}/")
    outcomes = page.evaluate(
        """([url, path, bearer]) => {
            const write = { method: "POST", body: '{"enabled": true}', credentials: "include" };
            return Promise.allSettled([
                fetch(`${url}/api/gate-health`),
                fetch(`${url}${path}/policy`, { credentials: "include" }),
                fetch(`${url}${path}/enabled`, { ...write, mode: "no-cors" }),
                fetch(`${url}${path}/enabled`, { ...write, headers: { Authorization: bearer } }),
            ]).then((all) => all.map((one) => one.status));
        }""",
        [console.url, GOVERNANCE, f"Bearer {bearer}"],
    )
    page.set_content(f'<iframe src="{console.url}/"></iframe>')
    other.shutdown()
    assert outcomes == ["rejected"] * 4
    assert not page.frames[1].url.startswith(console.url)
    assert page.context.cookies() == []
    assert not installed.json("status")["governance"]["enabled"]


def test_a_link_signs_in_once_and_a_token_until_revoked(browser, server, installed):
    installed.put_tool("opener", 'printf %s "$1" > "$HOME/opened"')
    port = server.url.rpartition(":")[2]
    said = installed.cli("console", "--port", port, env={"BROWSER": "opener"}).stdout
    link = (installed.path / "opened").read_text()
    assert server.url in said
    with console_at(browser, link) as console:
        for place in SCREENS:
            console.open(place)
            expect(
                console.page.get_by_role("button", name="Enable all", exact=True)
            ).to_be_visible()
        assert "code=" not in console.page.url
        console.press("Sign out")
        expect(console.page.get_by_role("heading", name="Sign in")).to_be_visible()
    with console_at(browser, link) as console:
        expect(console.main).to_contain_text("not known here, or has expired")
        assert console.serious_findings() == []
        console.fill(Or_use_an_admin_token=server.token("ana"))
        console.press("Sign in")
        expect(console.main).to_contain_text("needs an admin token")
        console.fill(Or_use_an_admin_token=server.token("root", "--admin"))
        console.press("Sign in")
        console.open("activity")
        installed.cli("token", "revoke", "root")
        expect(console.main).to_contain_text("revoked")


def test_what_was_typed_outlives_the_sign_in(console, installed):
    console.open("todo")
    console.press("Add to-do")
    console.fill(Task="Half a thought")
    other = Console(console.page.context, f"{console.url}/#/tokens")
    other.press("Sign out")
    expect(other.page.get_by_role("heading", name="Sign in")).to_be_visible()
    console.press("Save")
    expect(console.dialog).to_contain_text("Sign in again in another tab")
    link = re.search(r"http://\S+", installed.cli("console", "--no-open").stdout)[0]
    Console(console.page.context, link)
    expect(other.page.get_by_role("heading", name="Tokens")).to_be_visible()
    console.press("Save")
    expect(console.main).to_contain_text("Half a thought")
