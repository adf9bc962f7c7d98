"""Each console screen at a thousand and a million decisions, and the HTTP routes against a floor.

Needs Chromium on PATH.
"""

import argparse
import contextlib
import http.client
import json
import statistics
import subprocess
import sys
import time

from bench.timing import interleave, print_ratios, scratch_install
from tests.audit.journal_rows import journal_of
from tests.support.home import wait_until
from tests.web.browser import SCREENS, chromium, console_at
from tests.web.server import running

DAY = 86_400
SESSION_LENGTH = 200
PLACES = (
    *SCREENS,
    "overview?period=30d",
    "activity?verdict=deny",
    "activity?rule=rare",
    "activity/session?id=session-2",
)
# Evenly over 29 days. One in twenty is a consult of its own text, and one in fifty a denial.
JOURNAL = f"""
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :count)
INSERT INTO decisions (call_id, at, developer, session_id, agent_id, event, tool, verdict, rule,
                       repo, cwd, subject, input_hash, microseconds)
SELECT printf('%09d', n), :start + n * :pace, 'dev', 'session-' || (n / {SESSION_LENGTH}),
    CASE WHEN n % {SESSION_LENGTH} > 150 THEN 'helper' ELSE '' END,
    CASE WHEN n % 20 = 1 THEN 'PostToolUse' ELSE 'PreToolUse' END,
    CASE WHEN n % 20 = 1 THEN 'mcp__mot-ledger__query_ledger'
         WHEN n % 3 THEN 'Read' ELSE 'Edit' END,
    CASE WHEN n % 50 = 0 OR n = 7 THEN 'deny' ELSE 'pass' END,
    CASE WHEN n = 7 THEN 'rare' WHEN n % 20 = 1 THEN 'consult'
         WHEN n % 50 = 0 THEN 'rule-' || (n / 50 % 12)
         WHEN n / {SESSION_LENGTH} % 100 = 3 THEN 'bypass' ELSE 'consulted' END,
    :repo, :repo,
    CASE WHEN n % 20 = 1 THEN 'why is report_' || n || ' slow'
         ELSE :repo || '/src/file' || (n % 9973) || '.py' END,
    printf('%064d', n), 100 + n * 7919 % 900
FROM numbers
"""
ENROLMENT = """
INSERT INTO experiment_sessions (experiment_id, session_id, developer, repo, phase, arm,
                                 assigned_at, days)
SELECT :id, session_id, 'dev', repo, CASE WHEN day < 7 THEN 'A/A' ELSE 'A/B/C' END,
    char(65 + number % 3), began,
    json_object(CAST(day AS TEXT), json_object('active_seconds', 1800 + number % 900,
        'edits', 9 + number % 7, 'denials', number % 4, 'named_searches', number % 5,
        'ledger_characters', 9000, 'result_characters', 90000))
FROM (SELECT session_id, repo, min(at) AS began, min(id) / 200 AS number,
          CAST((min(at) - :start) / 86400 AS INTEGER) AS day
      FROM decisions WHERE session_id <> '' GROUP BY session_id)
"""
BARE_SERVER = """
import sys, uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from ledger_gate.web.server import listen
async def echo(request):
    return JSONResponse(await request.json())
listener = listen("127.0.0.1", 0)
print(listener.getsockname()[1], flush=True)
app = Starlette(routes=[Route("/", echo, methods=["POST"])])
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
"""


def main(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args(arguments)
    time_routes()
    time_screens(options.decisions, options.rounds)


def time_routes():
    bare = subprocess.Popen([sys.executable, "-c", BARE_SERVER], stdout=subprocess.PIPE)
    with (
        scratch_install("--enable") as (home, project),
        running(home, "serve", "--port", "0") as url,
        contextlib.ExitStack() as ending,
    ):
        ending.callback(bare.kill)
        port, bearer = int(url.rpartition(":")[2]), home.cli("token", "create", "b").stdout.strip()
        task = "Speed up the slow orders query in src/billing.py"
        call = {"tool_name": "Bash", "tool_input": {"command": "git status"}, "cwd": str(project)}
        floor = "a Starlette route that echoes"
        routes = {"/route": {"task": task}, "/hook/pre-tool-use": call}
        routes["/hook/user-prompt-submit"] = {"prompt": task, "cwd": str(project)}
        candidates = {floor: poster(int(bare.stdout.readline()), "/", call, bearer)}
        candidates |= {path: poster(port, path, body, bearer) for path, body in routes.items()}
        print_ratios(interleave(candidates, 300), floor)


def poster(port, path, body, bearer):
    connection, data = http.client.HTTPConnection("127.0.0.1", port), json.dumps(body).encode()

    def post():
        connection.request("POST", path, data, {"Authorization": f"Bearer {bearer}"})
        response = connection.getresponse()
        assert response.read() and response.status == 200

    return post


def time_screens(decisions, rounds):
    with contextlib.ExitStack() as stack:
        browser = stack.enter_context(chromium())
        small, large = (open_console(stack, browser, count) for count in (1000, decisions))
        print(f"{'screen ready, median ms':34}{1000:>10,}{decisions:>12,}{'ratio':>8}")
        for place in PLACES:
            visits = {"small": visit(small, place), "large": visit(large, place)}
            few, many = map(statistics.median, interleave(visits, rounds).values())
            print(f"{place:34}{few:10.0f}{many:12.0f}{many / few:8.2f}", flush=True)


def open_console(stack, browser, count):
    home, project = stack.enter_context(scratch_install("--enable"))
    home.cli("daemon", "stop")
    home.cli("experiment", "start")
    start = time.time() - 29 * DAY
    with journal_of(home) as database:
        pace = 29 * DAY / count
        database.execute(
            JOURNAL, {"count": count, "start": start, "pace": pace, "repo": str(project)}
        )
        database.execute("UPDATE decisions SET gate = rule WHERE verdict = 'pass'")
        database.execute("UPDATE experiments SET plan = json_set(plan, '$.started_at', ?)", [start])
        (experiment,) = database.execute("SELECT id FROM experiments").fetchone()
        database.execute(ENROLMENT, {"id": experiment, "start": start})
    began = time.perf_counter()
    link = stack.enter_context(running(home, "console", "--no-open", "--port", "0"))
    print(f"{count:,} decisions rolled up, and serving, in {time.perf_counter() - began:.1f} s")
    # The audit trail catches up on these rows in a process of its own, which would skew the times.
    time.sleep(2)
    wait_until(lambda: not home.processes("daemon.jobs"), seconds=600)
    return stack.enter_context(console_at(browser, link))


def visit(console, place):
    """From the change of address until the screen is painted, with all of its data."""

    def go():
        console.page.evaluate(
            """async (place) => {
                const main = document.querySelector("main");
                await new Promise((resolve) => {
                    const isReady = () => document.querySelector("[aria-busy=true]") || resolve();
                    const changes = { attributes: true, subtree: true };
                    new MutationObserver(isReady).observe(main, changes);
                    history.pushState(null, "", `#/${place}`);
                    dispatchEvent(new HashChangeEvent("hashchange"));
                });
                await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
                if (main.textContent.includes("could not be loaded")) throw Error(main.textContent);
            }""",
            place,
        )

    console.open("compose")
    return go
