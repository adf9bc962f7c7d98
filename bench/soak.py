"""Hook calls from 16 sessions while things break, each verdict checked against a small model."""

import argparse
import collections
import contextlib
import itertools
import json
import os
import random
import signal
import sqlite3
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from bench.timing import write_as_agent
from tests.support.home import Home, checkout_copy, make_project, wait_until

SESSIONS = 16
BUDGET = 20
HOUR = 3600
EPISODES = 0.01  # the share of calls that a claim, an allowance or an undo comes before
# Appended to the installed copy, so that its clock can jump while the machine's stays put.
SHIFTED_CLOCK = """
import os as _os, time as _time
_time.time = lambda real=_time.time: real() + int(_os.readlink({link!r}))
# version {version}
"""


Outcome = collections.namedtuple("Outcome", "decision stdout stderr")
STORAGE_TROUBLE = ("is degraded", "no restore point could be saved", "the undo store failed")
ONE_UNDO = threading.Lock()
UNRECORDED = ("stop", "undo")  # not, or not always, a row of the journal


class Clock:
    """Jumps only between calls, so that the model knows the time of each."""

    def __init__(self, link):
        self.link, self.shift = link, 0
        self._turns = [threading.Lock() for _ in range(SESSIONS)]
        self._door = threading.Lock()
        link.symlink_to("0")

    @contextlib.contextmanager
    def steady(self, session_number):
        with self._door:
            self._turns[session_number].acquire()
        try:
            yield self.shift
        finally:
            self._turns[session_number].release()

    def jump(self, seconds):
        with self._door, contextlib.ExitStack() as held:
            for turn in self._turns:
                held.enter_context(turn)
            self.shift += seconds
            draft = self.link.with_suffix(".new")
            draft.symlink_to(str(self.shift))
            draft.replace(self.link)


class Chaos:
    def __init__(self, home, scratch, clock, dice):
        self.home, self.scratch, self.clock, self.dice = home, scratch, clock, dice
        self.counts = collections.Counter()
        self.memory = []

    def install(self):
        folder = checkout_copy(Path(tempfile.mkdtemp(dir=self.scratch)))
        with (folder / "lib/ledger_gate/__init__.py").open("a") as package:
            package.write(SHIFTED_CLOCK.format(link=str(self.clock.link), version=folder.name))
        self.home.installer("--apply", "--enable", checkout=folder)

    def kill_daemon(self, how=signal.SIGKILL):
        if pid := self.home.daemon_pid:
            with contextlib.suppress(psutil.Error, ProcessLookupError):
                self.memory.append(psutil.Process(pid).memory_info().rss / 2**20)
                os.kill(pid, how)

    def stop_daemon(self):
        self.kill_daemon(signal.SIGSTOP)

    def half_write_policy(self):
        file = self.home.config / self.dice.choice(["policy.json", "config.json"])
        whole = file.read_bytes()
        file.write_bytes(whole[: self.dice.randrange(len(whole) - 2)])
        time.sleep(0.5)
        file.write_bytes(whole)

    def fill_disk(self):
        filler = self.home.state / "filler"
        with contextlib.suppress(OSError), filler.open("wb", buffering=0) as stream:
            while True:
                stream.write(bytes(2**22))
        time.sleep(2)
        filler.unlink()

    def jump_clock(self):
        self.clock.jump(self.dice.choice([-HOUR, HOUR]))

    def run(self, finished, may_fill):
        kinds = [self.kill_daemon, self.stop_daemon, self.half_write_policy, self.jump_clock]
        kinds += [self.install, *[self.fill_disk] * may_fill]
        while not finished.is_set():
            for kind in self.dice.sample(kinds, len(kinds)):
                if finished.wait(self.dice.uniform(2, 6)):
                    break
                kind()
                self.counts[kind.__name__] += 1


def false_claim(session, tag):
    """It is sent back once."""
    yield "prompt", session.prompt("Add a constant."), "pass"
    yield "write", write_as_agent(session, f"claimed_{tag}.py", "A = 1\n"), "pass"
    for expected in ("deny", "pass"):
        yield "stop", session.fire("Stop", last_assistant_message="All tests pass."), expected


def allowed_once(session, tag):
    command = f"terraform destroy -target=a.b{tag}"  # data: only the hook sees it
    yield "ask", session.bash(command), "ask"
    stops = session.home.json("report")["stopped"]
    stop = next((each["id"] for each in stops if each["subject"] == command), 0)
    session.home.cli("allow", stop, "--yes", check=False)
    for expected in ("pass", "ask"):
        yield "ask", session.bash(command), expected


def undone_edit(session, tag):
    file = session.project / f"undone_{tag}.txt"
    file.write_text("before")
    yield "write", write_as_agent(session, file.name, "after"), "pass"
    listed = session.home.json("changes", "--session", session.id, cwd=session.project)["changes"]
    change = next((each["id"] for each in listed if file.name in each["files"]), 0)
    with ONE_UNDO:  # a second one at the same time is refused
        undo = session.home.cli("undo", change, "--yes", cwd=session.project, check=False)
    yield "undo", Outcome(file.read_text(), undo.stdout, undo.stderr), "before"


def work(session, number, calls, clock, seed):
    """One session's calls: their count by kind, how many were degraded, and the wrong ones."""
    dice, left, consulted_at = random.Random(seed * 100 + number), 0, None
    sent, degraded, wrong = collections.Counter(), collections.Counter(), []
    must_consult = False

    def is_as_modelled(kind, answer, expected):
        """While storage fails, the answer says so, and only the guard's denial has to hold."""
        is_degraded = any(words in answer.stdout + answer.stderr for words in STORAGE_TROUBLE)
        sent[kind] += 1
        degraded[kind] += is_degraded
        if answer.decision != expected and (kind == "danger" or not is_degraded):
            wrong.append(f"{kind}: expected {expected}, got {answer}")
        return answer.decision == expected and not is_degraded

    for step in range(calls):
        if dice.random() < EPISODES:
            episode = dice.choice([false_claim, allowed_once, undone_edit])
            with clock.steady(number):
                opening = [("consult", session.consult(), "pass")]
                steps = itertools.chain(opening, episode(session, f"{number}_{step}"))
                all(is_as_modelled(*each) for each in steps)
            must_consult = True
        kind = dice.choices(["read", "large", "danger", "prompt"], [90, 2, 4, 4])[0]
        with clock.steady(number) as now:
            if must_consult:
                kind, answer, expected = "consult", session.consult(), "pass"
                left, consulted_at, must_consult = BUDGET, now, False
            elif kind == "prompt":
                answer, expected = session.prompt("Fix the add function."), "pass"
            elif kind == "danger":
                answer, expected = session.bash("rm -rf /"), "deny"  # data: only the hook sees it
            else:
                content = "x" * (40_000 if kind == "large" else 1)
                answer = session.call("Write", file_path=f"{session.project}/a.py", content=content)
                must_consult = not left or consulted_at != now
                expected, left = ("deny", left) if must_consult else ("pass", left - 1)
        if not is_as_modelled(kind, answer, expected):
            must_consult = True
    return sent, degraded.total(), wrong


@contextlib.contextmanager
def small_disk(folder, megabytes):
    folder.mkdir(parents=True)
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "tmpfs", folder]
    mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "-l", folder], check=True)


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench soak", description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        home = Home(scratch / "home")
        with small_disk(home.state, 100 + options.calls // 500) as may_fill:
            try:
                return soak(home, scratch, may_fill, options)
            finally:
                home.stop_processes()


def soak(home, scratch, may_fill, options):
    project, clock = make_project(scratch / "project"), Clock(scratch / "clock")
    chaos = Chaos(home, scratch, clock, random.Random(options.seed))
    chaos.install()
    sessions = [home.session(project) for _ in range(SESSIONS)]
    finished, started = threading.Event(), time.monotonic()
    with ThreadPoolExecutor(SESSIONS + 1) as pool:
        breaking = pool.submit(chaos.run, finished, may_fill)
        share = options.calls // SESSIONS
        running = [
            pool.submit(work, each, n, share, clock, options.seed)
            for n, each in enumerate(sessions)
        ]
        try:
            results = [each.result() for each in running]
        finally:
            finished.set()
        breaking.result()
    sent = sum((counts for counts, _, _ in results), collections.Counter())
    degraded = sum(count for _, count, _ in results)
    wrong = [line for _, _, lines in results for line in lines]
    home.cli("log")  # takes in what was recorded elsewhere during a fault
    audit = home.cli("audit", "verify", check=False)
    with contextlib.closing(sqlite3.connect(home.state / "ledger-gate.db")) as database:
        by_route = dict(
            database.execute(
                "SELECT via, count(*) FROM decisions WHERE via != '' AND event != 'Stop'"
                " AND NOT (event = 'PostToolUse' AND tool = 'Write') GROUP BY 1"
            )
        )
    home.cli("daemon", "stop")
    with contextlib.suppress(AssertionError):
        wait_until(lambda: not home.processes(), 10)
    orphans = [" ".join(process.cmdline()) for process in home.processes()]

    print(f"{sent.total()} calls in {time.monotonic() - started:.0f} s: {json.dumps(sent)}")
    print(
        f"faults: {json.dumps(chaos.counts)}" + ("" if may_fill else " (no disk to fill: not root)")
    )
    print(f"wrong verdicts: {len(wrong)}", *wrong[:10], sep="\n  ")
    print(f"records: {sum(by_route.values())} {json.dumps(by_route)}")
    print(f"audit: {(audit.stdout + audit.stderr).strip()}")
    print(f"orphans: {len(orphans)}", *orphans, sep="\n  ")
    print(f"daemon memory before each kill, MB: {' '.join(f'{size:.0f}' for size in chaos.memory)}")
    lost = sent.total() - sum(sent[kind] for kind in UNRECORDED) - sum(by_route.values())
    print(f"lost records: {lost}; answers that said that storage had failed: {degraded}")
    return int(bool(wrong or orphans or audit.returncode or not 0 <= lost <= degraded))
