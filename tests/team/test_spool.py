"""The laptop's own sending code against a real server, over a link that misbehaves."""

import random
import time
import uuid

import msgspec
import pytest

from ledger_gate.store import journal
from ledger_gate.store.sqlite import IN_MEMORY, SqliteDatabase
from ledger_gate.team.laptop import exchange, spool
from ledger_gate.team.laptop.link import Link, TooLarge, Unreachable
from ledger_gate.team.laptop.membership import Server
from ledger_gate.team.laptop.spool import Spool
from ledger_gate.team.protocol import Report


class Sender:
    def __init__(self, link):
        self.link, self.database = link, SqliteDatabase(IN_MEMORY)
        self.spool, self.made = Spool.from_now_on(self.database), []

    def work(self, calls, **fields):
        for _ in range(calls):
            self.made.append(uuid.uuid4().hex)
            usual = {"at": time.time(), "event": "PreToolUse", "verdict": "pass"}
            journal.record(self.database, journal.Entry(call_id=self.made[-1], **usual | fields))

    def send(self):
        done = exchange.send(self.link, "laptop-one", Report(), self.database, self.spool)
        self.spool = done.spool
        return done.has_more

    def send_all(self):
        while self.send():
            pass


class Wire:
    """Passes each message through `trouble(message, deliver)`."""

    def __init__(self, link, trouble):
        self.post = lambda path, message, reply: trouble(
            message, lambda: link.post(path, message, reply)
        )


@pytest.fixture
def link(team):
    link = Link(Server(team.replica.url, team.token("ana")))
    yield link
    link.close()


def stored(team):
    rows = team.calls()
    return [row["call_id"].partition("/")[2] for row in rows]


def test_each_record_is_stored_once_whatever_is_lost_or_arrives_late(team, link, monkeypatch):
    monkeypatch.setattr(exchange, "MOST_RECORDS", 7)
    chance, late = random.Random(9), []

    def trouble(_message, deliver):
        fate = chance.choice(["fine", "fine", "request lost", "reply lost", "late"])
        if late and chance.random() < 0.3:
            late.pop(chance.randrange(len(late)))()
        if fate == "late":
            late.append(deliver)
        reply = deliver() if fate in ("fine", "reply lost") else None
        if fate != "fine":
            raise Unreachable(fate)
        return reply

    sender = Sender(Wire(link, trouble))
    for _ in range(200):
        sender.work(chance.randrange(4))
        before = sender.spool
        with pytest.raises(Unreachable):
            while True:
                sender.send()
        if chance.random() < 0.1:  # it died before it could save its position
            sender.spool = before
    sender.link = link
    sender.send_all()
    assert sorted(stored(team)) == sorted(sender.made)
    assert sender.spool.dropped == 0


def test_a_batch_that_a_proxy_finds_too_large_is_halved(team, link):
    def small_proxy(message, deliver):
        if len(msgspec.json.encode(message)) > 20_000:
            raise TooLarge("413")
        return deliver()

    sender = Sender(Wire(link, small_proxy))
    sender.work(1500)
    sender.send_all()
    assert stored(team) == sender.made


def test_what_is_past_the_bound_or_pruned_is_counted_and_shown(team, link, monkeypatch):
    monkeypatch.setattr(spool, "MOST_WAITING", 10)
    sender = Sender(link)
    sender.work(25)
    assert sender.spool.waiting(sender.database) == 10
    sender.send_all()
    assert stored(team) == sender.made[15:]
    sender.work(5)
    sender.database.run("DELETE FROM decisions WHERE id <= 27")
    sender.send_all()
    assert stored(team)[10:] == sender.made[27:]
    assert "17 records lost" in team.laptop_of("ana")["notes"]


def test_a_forgotten_laptop_counts_no_pruned_row_as_lost(team, link):
    sender = Sender(link)
    sender.work(5)
    sender.send_all()
    sender.database.run("DELETE FROM decisions WHERE id <= 3")
    team.query("DELETE FROM laptops")
    sender.send_all()
    assert (stored(team), sender.spool.dropped) == (sender.made, 0)


def test_a_server_cannot_ask_for_rows_from_before_joining(team, link):
    def greedy(_message, deliver):
        return msgspec.structs.replace(deliver(), reached=spool.Position())

    sender = Sender(Wire(link, greedy))
    sender.work(3)
    sender.spool = Spool.from_now_on(sender.database)
    sender.work(2)
    sender.send(), sender.send()
    assert stored(team) == sender.made[3:]


def test_odd_text_in_a_row_does_not_stop_it(team, link):
    sender = Sender(link)
    sender.work(1, session_id="a\0b'; --%s :x \\", tool="é" * 5000, detail={"layer": 3})
    sender.send_all()
    (row,) = team.calls()
    assert (row["session_id"], row["tool"]) == ("a\ufffdb'; --%s :x \\", "é" * 200)
