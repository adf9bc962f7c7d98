"""Hooks, health, the log and the report, with a million journal rows and 1 GB of transcripts."""

import argparse
import json
import os
import random
import time
from contextlib import ExitStack

import msgspec
import psutil

from bench.hooks import FLOOR, read_call
from bench.timing import empty_bash, interleave, print_ratios, scratch_install
from tests.audit.journal_rows import add_rows, journal_of
from tests.clients.transcript_files import TranscriptFile
from tests.experiment.simulation import USUAL, session
from tests.support.home import wait_until

DAY = 86_400
MEGABYTE = 2**20


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench evidence", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--megabytes", type=int, default=1024)
    parser.add_argument("--rounds", type=int, default=1000)
    options = parser.parse_args(arguments)
    with ExitStack() as installs:
        small, large = (installs.enter_context(scratch_install()) for _ in range(2))
        for home, _ in (small, large):
            home.configure(gate={"calls": 1_000_000})
        health(small, large, options.megabytes)
        fill_journal(small[0], 1000)
        fill_journal(large[0], options.rows)
        hooks(small, large, options.rounds)
        commands(small[0], large[0])


def timed(what, work):
    started = time.perf_counter()
    work()
    print(f"{what}: {time.perf_counter() - started:.2f} s\n", flush=True)


def command(home, *arguments):
    def run():
        finished = home.cli(*arguments, check=False)
        assert finished.stdout and not finished.stderr, finished.stderr

    return run


def write_transcripts(home, project, megabytes):
    """Five sessions of the last hour, and the rest over a month: one in ten has a subagent."""
    for number in range(megabytes):
        transcript = TranscriptFile(home, project)
        if number < 5:
            transcript.prompt()
            for _ in range(100):
                transcript.call(result="x" * (MEGABYTE // 100))
            text = transcript.path.read_bytes()
            continue
        for each in [transcript, transcript.subagent()] if number % 10 == 0 else [transcript]:
            each.append(text)
            os.utime(each.path, (time.time() - 2 * 3600 - number % 30 * DAY,) * 2)


def health(small, large, megabytes):
    write_transcripts(*small, 10)
    write_transcripts(*large, megabytes)
    timed(f"first health over {megabytes} MB", command(large[0], "health"))
    for arguments in (["health"], ["health", "--line"]):
        sizes = {10: small[0], megabytes: large[0]}
        calls = {f"{' '.join(arguments)}, {n} MB": command(sizes[n], *arguments) for n in sizes}
        print_ratios(interleave(calls, 10), next(iter(calls)))


def fill_journal(home, rows):
    """Rows over 29 days, and the audit lines that the daemon then has written for them."""
    home.cli("daemon", "stop")
    add_rows(home, rows, seconds_apart=29 * DAY / rows)
    home.cli("daemon", "start")
    head = home.state / "audit-head.json"
    timed(
        f"audit lines for {rows} rows",
        lambda: wait_until(
            lambda: head.exists() and json.loads(head.read_text())["seq"] > rows, 300
        ),
    )


def start_experiment(home):
    """One that is in its fourth week, with a session for every 200 rows of the journal."""
    plan, chance = home.json("experiment", "start")["plan"], random.Random(0)
    plan["started_at"] -= 27 * DAY
    with journal_of(home) as database:
        database.execute(
            "UPDATE experiments SET plan = ?, started_at = ?",
            (json.dumps(plan), plan["started_at"]),
        )
        for number in range(database.execute("SELECT max(id) FROM decisions").fetchone()[0] // 200):
            day = chance.randrange(27)
            days = msgspec.json.encode({day: session(chance, USUAL)}).decode()
            database.execute(
                "INSERT INTO experiment_sessions SELECT id, ?, '', '', ?, ?, '', 0, 0, ? "
                "FROM experiments",
                (number, "A/A" if day < 7 else "A/B/C", "ABC"[number % 3], days),
            )


def consulted_read(home, project):
    consulted = home.session(project)
    consulted.consult()
    return read_call(consulted, 0)


def hooks(small, large, rounds):
    calls = {
        FLOOR: empty_bash(small[0]),
        "pass, small journal": consulted_read(*small),
        "pass, large journal": consulted_read(*large),
    }
    print_ratios(interleave(calls, rounds), FLOOR)
    start_experiment(large[0])
    calls["pass, large journal, in an experiment"] = calls.pop("pass, large journal")
    print_ratios(interleave(calls, rounds), FLOOR)
    memory = psutil.Process(large[0].daemon_pid).memory_info().rss
    print(f"daemon: {memory / MEGABYTE:.1f} MB\n")


def commands(small, large):
    start_experiment(small)
    wanted = (
        ["log"],
        ["log", "--rule", "none"],
        ["bypasses"],
        ["health"],
        ["experiment", "report"],
    )
    for arguments in wanted:
        homes = {"small": small, "large": large}
        calls = {f"{' '.join(arguments)}, {n}": command(homes[n], *arguments) for n in homes}
        print_ratios(interleave(calls, 3), next(iter(calls)))
    timed("audit verify, large", command(large, "audit", "verify"))
