"""The rollups must give what a plain scan of the journal gives."""

import random
import threading
from collections import Counter

import pytest

from ledger_gate.activity import bypasses, rollup, search, summary
from ledger_gate.store import journal
from ledger_gate.store.sqlite import SqliteDatabase

FIRST_HOUR = 490_000
HOURS = range(FIRST_HOUR * 3600, (FIRST_HOUR + 6) * 3600, 3600)
VALUES = {
    "event": ["PreToolUse"],
    "verdict": ["pass"] * 8 + ["ask", "deny"],
    "rule": ["", "consulted", "consult", *["common"] * 200, "rare"],
    "gate": ["", "bypass", "off"],
    "tool": ["Bash", "Read"],
    "team": ["", "red", "blue"],
    "developer": ["ana", "bo"],
    "subject": ["ls", "100% Done_", "100x donex", "it's"],
}


@pytest.fixture
def database(tmp_path):
    return SqliteDatabase(str(tmp_path / "journal.db"))


def add(database, chance, count, **varied):
    with database.transaction():
        for number in range(count):
            entry = journal.Entry(
                call_id=str(chance.random()),
                at=FIRST_HOUR * 3600 + chance.randrange(12) * 1800,  # half are on the hour
                session_id=f"s{count}-{number // 700}",
                microseconds=chance.randrange(1, 5000),
                **{name: chance.choice(values) for name, values in (VALUES | varied).items()},
            )
            journal.record(database, entry)


def all_pages(database, wanted, limit):
    ids, older = [], 0
    while older is not None:
        page = search.find(database, wanted, limit, older)
        ids += [row["id"] for row in page.decisions]
        older = page.older
    return ids


def test_pages_hold_exactly_the_matches(database, monkeypatch):
    monkeypatch.setattr(search, "_MOST_BLOCKS", 2)
    chance = random.Random(1)
    for count in (1023, 1, 2500, 1700):
        add(database, chance, count)
        assert rollup.step(database, 1023) == (count > 1023)
        rollup.catch_up(database)
    rows = database.rows("SELECT * FROM decisions ORDER BY id DESC")
    for _ in range(40):
        model = chance.choice(rows)
        names = chance.sample(rollup.FACETS, chance.randrange(4))
        facets = {name: model[name] for name in names if model[name]}
        text = chance.choice(["", "", "0% done_", "IT'S", "nowhere"])
        expected = [
            row["id"]
            for row in rows
            if facets.items() <= row.items() and text.lower() in row["subject"].lower()
        ]
        wanted = search.Wanted(**facets, text=text)
        assert all_pages(database, wanted, chance.choice([97, 1000])) == expected, wanted
    newer = search.find(database, search.Wanted(), 100, after=rows[3]["id"])
    assert [row["id"] for row in newer.decisions] == [row["id"] for row in rows[:3]]


def test_a_search_ignores_the_order_of_words_and_the_case_of_any_letter(database):
    add(database, random.Random(1), 1, subject=["cat ÜBERSICHT.md отчёт"])
    counts = {"übersicht": 1, "übrig": 0, " Отчёт  CAT": 1, "cat übrig": 0, "cat " * 2000: 0}
    for text, count in counts.items():
        assert len(all_pages(database, search.Wanted(text=text), 10)) == count


def test_racing_processes_count_each_decision_once(database):
    add(database, random.Random(2), 9000)
    racers = [
        threading.Thread(target=rollup.catch_up, args=(SqliteDatabase(database.path),))
        for _ in range(3)
    ]
    for racer in racers:
        racer.start()
    for racer in racers:
        racer.join()
    rows = database.rows("SELECT * FROM decisions")
    red = [row for row in rows if row["team"] == "red"]
    found = summary.summarize(database, HOURS, "red")
    for step in found.steps:
        inside = [row["verdict"] for row in red if step.start <= row["at"] < step.start + 3600]
        assert step.verdicts == Counter(inside)
    assert found.passes == Counter(r["gate"] for r in red if r["verdict"] != "deny" and r["gate"])
    quick = sum(timing.calls for timing in found.timings if timing.up_to <= 1000)
    assert quick == sum(row["microseconds"] <= 1000 for row in red)
    sessions = search.sessions(database, 100)
    assert sum(session["calls"] for session in sessions) == len(rows)
    assert sum(one["denied"] for one in sessions) == sum(row["verdict"] == "deny" for row in rows)


@pytest.mark.parametrize("minutes", [0, 30, 45])
def test_each_count_is_the_length_of_its_list(database, monkeypatch, minutes):
    monkeypatch.setattr(search, "_MOST_BLOCKS", 1)
    events = ["PreToolUse", "UserPromptSubmit", "PostToolUse", "Stop"]
    gates = ["", "bypass", "common", journal.CONSULTING]
    add(database, random.Random(4), 1500, event=events, gate=gates, subject=list("abcdefg"))
    starts = [hour + minutes * 60 for hour in HOURS[1::2]]
    found = summary.summarize(database, starts, "red")

    def listed(since=starts[0], **filters):
        return len(all_pages(database, search.Wanted(since=since, team="red", **filters), 1000))

    for n, start in enumerate(starts):
        later = sum(sum(step.verdicts.values()) for step in found.steps[n:])
        assert later == listed(start, judged=True)
    for verdict, calls in found.verdicts.items():
        assert calls == listed(judged=True, verdict=verdict) > 0
    for top in found.top_rules:
        assert top.calls == listed(decided_by=top.rule, verdict=top.verdict)
    reviewed = bypasses.review(database, starts[0], "red")
    assert found.bypassed == listed(rule="bypass") == sum(group.calls for group in reviewed)
    for group in reviewed:
        times = [int(text.split()[0]) if " x " in text else 1 for text in group.examples]
        assert sum(times) + group.unlisted == group.calls
    sessions = search.sessions(database, 100)
    assert sum(one["calls"] for one in sessions) == len(all_pages(database, search.Wanted(), 1000))


def test_what_retention_removed_is_forgotten(database):
    add(database, random.Random(3), 3000)
    late = journal.Entry(call_id="late", at=(FIRST_HOUR + 99) * 3600, event="Stop", verdict="pass")
    journal.record(database, late)
    rollup.catch_up(database)
    database.run("DELETE FROM decisions WHERE call_id <> 'late'")
    rollup.prune(database)
    assert search.sessions(database, 10) == []
    assert sum(summary.summarize(database, HOURS).verdicts.values()) == 0
    assert {row["block"] for row in database.rows("SELECT block FROM activity_blocks")} == {2}
    assert len(all_pages(database, search.Wanted(verdict="pass"), 10)) == 1
