"""300 laptops at ten times the working rate, while a replica is killed and PostgreSQL crashes."""

import argparse
import random
import statistics
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager

from ledger_gate.config.snapshot import revision_of
from ledger_gate.health.status import Counts, PublicHealth, Status
from ledger_gate.store import journal
from ledger_gate.store.sqlite import IN_MEMORY, SqliteDatabase
from ledger_gate.team.laptop import exchange, spool
from ledger_gate.team.laptop.link import Link, Unreachable
from ledger_gate.team.laptop.membership import Server
from ledger_gate.team.protocol import SYNC_SECONDS, Report
from tests.support.postgres import running_postgres
from tests.team.deployment import Deployment

WORKING_RATE = 600 / 3600  # decisions a second, of a developer whose agent never rests


@contextmanager
def scratch_team(**settings):
    with (
        running_postgres(**settings) as postgres,
        tempfile.TemporaryDirectory() as scratch,
        closing(Deployment(scratch, postgres.new_database())) as team,
    ):
        yield postgres, team


class Balancer:
    """As a proxy does: any replica, and the next one if that takes no connection."""

    def __init__(self, urls, token):
        self.urls, self.token, self.seconds = urls, token, []

    def post(self, *request):
        for url in random.sample(self.urls, len(self.urls)):
            started = time.perf_counter()
            try:
                with closing(Link(Server(url, self.token))) as link:
                    reply = link.post(*request)
            except Unreachable as error:
                if "refused" not in str(error):
                    raise
            else:
                self.seconds.append(time.perf_counter() - started)
                return reply
        raise Unreachable("no replica answers")


class Laptop:
    """The product's journal, spool and link, with made-up decisions in place of hooks."""

    def __init__(self, number, team):
        self.name = f"dev{number:05}"
        token = team.token(self.name, f"team{number % 12}")
        self.link = Balancer([replica.url for replica in team.replicas], token)
        self.database = SqliteDatabase(IN_MEMORY)
        self.spool = spool.Spool.from_now_on(self.database)
        self.made, self.revisions, self.got_at, self.failures = [], {}, {}, 0

    def work(self, decisions):
        for _ in range(decisions):
            self.made.append(journal.new_call_id())
            entry = journal.Entry(
                call_id=self.made[-1],
                at=time.time(),
                session_id=f"{self.name}-{len(self.made) // 300:026}",
                event="PreToolUse",
                tool=random.choice(("Read", "Bash", "Edit", "Grep")),
                tool_use_id=f"toolu_{random.getrandbits(96):024x}",
                verdict=random.choices(("pass", "deny"), (97, 3))[0],
                rule="consulted",
                mode="hard",
                input_hash=f"{random.getrandbits(256):064x}",
                policy_hash=self.revisions.get("policy.json", ""),
                via="daemon",
                microseconds=random.randrange(200, 900),
            )
            journal.record(self.database, entry)

    def sync(self):
        health = PublicHealth(Status.HEALTHY, 60, Counts(verdicts=len(self.made)))
        while True:
            report = Report(name=self.name, health=health, revisions=self.revisions)
            done = exchange.send(self.link, self.name, report, self.database, self.spool)
            self.spool = done.spool
            for name, content in done.reply.files.items():
                self.revisions[name] = revision_of(content.encode())
                self.got_at.setdefault(self.revisions[name], time.monotonic())
            if not done.has_more and not done.reply.files:
                return

    def live(self, rate, ending):
        started = time.monotonic()
        pause = random.uniform(0, SYNC_SECONDS)
        while not ending.wait(pause):
            self.work(int((time.monotonic() - started) * rate) - len(self.made))
            try:
                self.sync()
            except Unreachable:
                self.failures += 1
            pause = SYNC_SECONDS * random.uniform(0.8, 1)


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench team", description=__doc__)
    parser.add_argument("--laptops", type=int, default=300)
    parser.add_argument("--times", type=float, default=10, help="times the working rate")
    options = parser.parse_args(arguments)
    with scratch_team() as (postgres, team):
        team.start_replica()
        laptops = [Laptop(number, team) for number in range(options.laptops)]
        rate, ending = WORKING_RATE * options.times, threading.Event()
        print(f"{len(laptops)} laptops, {len(laptops) * rate:.0f} decisions a second, 2 replicas")
        threads = [threading.Thread(target=each.live, args=(rate, ending)) for each in laptops]
        for thread in threads:
            thread.start()
        try:
            revision, recovered = break_things(postgres, team)
        finally:
            ending.set()
            for thread in threads:
                thread.join()
        arrivals = [each.got_at.get(revision, float("inf")) - recovered for each in laptops]
        for laptop in laptops:
            laptop.sync()
        return judge(team, laptops, arrivals)


def break_things(postgres, team):
    time.sleep(20)
    team.replica.kill()
    time.sleep(5)
    postgres.stop()
    time.sleep(15)
    postgres.start()
    recovered = time.monotonic()
    team.admin = team.replicas[1].client(team.admin_token)
    while team.admin.get("/hook/health").status_code != 200:
        assert time.monotonic() < recovered + 30, "the replica did not recover"
    revision = team.forbid("terraform")
    time.sleep(15)
    team.start_replica(team.replica.port)
    time.sleep(15)
    return revision, recovered


def judge(team, laptops, arrivals):
    rows = team.query("SELECT developer, call_id FROM decisions WHERE event = 'PreToolUse'")
    stored = Counter((row["developer"], row["call_id"].partition("/")[2]) for row in rows)
    made = Counter((each.name, call_id) for each in laptops for call_id in each.made)
    lost, doubled = (made - stored).total(), (stored - made).total()
    pooled = sum(each["calls"] for each in team.get("/api/admin/team/teams"))
    seconds = sorted(second for each in laptops for second in each.link.seconds)
    print(f"records: {made.total()} made, {lost} lost, {doubled} doubled, {pooled} in the totals")
    print(f"syncs: {len(seconds)} answered, {sum(each.failures for each in laptops)} failed")
    median, p99 = statistics.median(seconds), seconds[int(len(seconds) * 0.99)]
    print(f"a sync takes {median * 1000:.1f} ms, and {p99 * 1000:.0f} ms at the 99th percentile")
    print(f"the new policy was on every laptop {max(arrivals):.1f} s after PostgreSQL was back")
    return int(bool(lost or doubled or pooled != made.total() or max(arrivals) > 30))
