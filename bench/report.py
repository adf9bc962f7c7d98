"""`report` against `status`, in CPU time, with a million decisions in the journal."""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

from bench.timing import print_ratios
from tests.audit.journal_rows import journal_of
from tests.support.home import Home

SPAN = 29 * 86_400
# Of 200 calls in a session 10 are consults, the gate denies 4, and the guard stops 1.
JOURNAL = """
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :count),
calls AS (SELECT n, CASE WHEN n % 20 = 1 THEN 'consult' WHEN n % 50 = 0 THEN 'calls-spent'
    WHEN n % 200 = 7 THEN 'stopped' ELSE 'consulted' END AS rule FROM numbers)
INSERT INTO decisions (call_id, at, session_id, event, tool, verdict, rule, gate, guard, subject,
                       detail)
SELECT printf('%09d', n), :start + n * :pace, 'session-' || (n / 200),
    iif(rule = 'consult', 'PostToolUse', 'PreToolUse'), 'Read',
    iif(rule IN ('calls-spent', 'stopped'), 'deny', 'pass'), rule,
    iif(rule = 'stopped', '', rule), iif(rule = 'stopped', rule, ''), '/p/f' || (n % 31) || '.py',
    CASE rule WHEN 'consult' THEN json_object('cited', json_array('f' || (n % 41) || '.py'))
        WHEN 'calls-spent' THEN '{"costs_turn":true}' ELSE '{}' END
FROM calls
"""
BESIDE_IT = (
    "INSERT INTO stops SELECT id, at, session_id, '', '', id, verdict, '', 0, 1 FROM decisions "
    "WHERE guard <> ''",
    "INSERT INTO session_edits SELECT session_id, '', '/p/' || (id % 9973), '/p', at, at "
    "FROM decisions WHERE id % 20 = 3",
)


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench report", description=__doc__)
    parser.add_argument("--decisions", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch, "home"))
        milliseconds(home, "log")  # makes the database
        with journal_of(home) as database:
            spread = {"start": time.time() - SPAN, "pace": SPAN / options.decisions}
            database.execute(JOURNAL, spread | {"count": options.decisions})
            for statement in BESIDE_IT:
                database.execute(statement)
        first = milliseconds(home, "report")
        print(f"Rolling up at once what the daemon does as it goes: {first / 1000:.1f} s")
        samples = {"status": [], "report": [], "report --since 30d": []}
        for _ in range(options.rounds):
            for command, times in samples.items():
                times.append(milliseconds(home, command))
        print_ratios(samples, "status")


def milliseconds(home, command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    home.run(sys.executable, "-m", "ledger_gate", *command.split(), timeout=900)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000
