"""Hook calls from 16 sessions while things break, each outcome checked against a small model."""

import argparse
import collections
import contextlib
import json
import random
import sqlite3
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.soak_faults import Chaos, Clock, small_disk
from bench.soak_sessions import EPISODES, RECORDED, Agent, Library
from ledger_gate.clients import registry
from tests.support.home import Home, make_project, wait_until
from tests.support.mcp import ledger_server

SESSIONS = 16


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench soak", description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--calls-between-faults", type=int, default=1500)
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop early")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        home = Home(scratch / "home")
        with small_disk(home.state, 150 + options.calls // 300) as may_fill:
            try:
                return soak(home, scratch, may_fill, options)
            finally:
                home.stop_processes()


def soak(home, scratch, may_fill, options):
    chaos = Chaos(home, scratch, Clock(scratch / "clock", SESSIONS), random.Random(options.seed))
    chaos.install()
    shared, *projects = (make_project(scratch / f"project{n}") for n in range(SESSIONS + 1))
    with ledger_server(home, shared) as server, ThreadPoolExecutor(SESSIONS + 1) as pool:
        library = Library(shared, server)
        agents = [
            Agent(home, each, library, random.Random(chaos.dice.random())) for each in projects
        ]
        finished, started = threading.Event(), time.monotonic()

        def sent():
            return sum(agent.sent for agent in agents)

        def goes_on():
            is_late = time.monotonic() - started > options.minutes * 60
            return not (is_late or finished.is_set() or sent() >= options.calls)

        breaking = pool.submit(chaos.run, finished, sent, options.calls_between_faults, may_fill)
        running = [pool.submit(work, each, n, chaos, goes_on) for n, each in enumerate(agents)]
        try:
            results = [each.result() for each in running]
        finally:
            finished.set()
        breaking.result()
    checked = sum((counts for counts, _ in results), collections.Counter())
    print(f"{sent()} calls in {time.monotonic() - started:.0f} s; checked: {json.dumps(checked)}")
    print(f"faults: {json.dumps(chaos.counts)}", *["(no disk to fill: not root)"] * (not may_fill))
    print(f"daemon memory before each kill, MB: {' '.join(f'{size:.0f}' for size in chaos.memory)}")
    problems = {"wrong outcomes": [line for _, lines in results for line in lines]}
    problems |= aftermath(home, sum((agent.records for agent in agents), collections.Counter()))
    for title, lines in problems.items():
        print(f"{title}: {len(lines)}", *lines[:10], sep="\n  ")
    return int(any(problems.values()))


def work(agent, number, chaos, goes_on):
    """The count of one session's checks by kind, and those that failed."""
    checked, wrong = collections.Counter(), []
    while goes_on():
        [episode] = agent.dice.choices(list(EPISODES), list(EPISODES.values()))
        with chaos.clock.steady(number) as now:
            phase = chaos.disk_phase
            steps = list(episode(agent, now))
        steps += (("storage", complaint, None) for complaint in agent.complaints)
        agent.complaints.clear()
        if chaos.disk_was_full_since(phase):  # then only the guard's denials have to hold
            steps = [step for step in steps if step[0] == "danger"] or [("disk full", 0, 0)]
            agent.left = None
        checked.update(kind for kind, _, _ in steps)
        if failed := [f"{kind}: {got!r}, not {due!r}" for kind, got, due in steps if got != due]:
            wrong += failed
            agent.left = None
    return checked, wrong


def aftermath(home, answered):
    """What is wrong with what the soak has left, by kind."""
    home.cli("log")  # takes in what was recorded elsewhere during a fault
    audit = home.cli("audit", "verify", check=False)
    rows = query(
        home.state / "ledger-gate.db",
        f"SELECT iif(client = '{registry.DEFAULT}', session_id, client), verdict, via"
        f" FROM decisions WHERE event IN {RECORDED}",
    )
    print(f"records: {json.dumps(collections.Counter(row[2] for row in rows))}")
    recorded = collections.Counter(row[:2] for row in rows)
    home.cli("daemon", "stop")
    with contextlib.suppress(AssertionError):
        wait_until(lambda: not home.processes(), 60)  # an index refresh waits out its debounce
    errors = home.state / "errors.log"
    databases = home.state.rglob("*.db")
    return {
        "lost records": list((answered - recorded).elements()),
        "surplus records": list((recorded - answered).elements()),
        "breaks in the audit chain": [audit.stdout + audit.stderr] * bool(audit.returncode),
        "damaged databases": [
            each for each in databases if query(each, "PRAGMA integrity_check") != [("ok",)]
        ],
        "unexpected errors": errors.read_text().split("\n\n")[:-1] if errors.exists() else [],
        "orphans": [" ".join(process.cmdline()) for process in home.processes()],
    }


def query(file, sql):
    with contextlib.closing(sqlite3.connect(file)) as database:
        return database.execute(sql).fetchall()
