"""What the report counts, picked out of new decisions as they are rolled up."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum

from msgspec import json

from ledger_gate.core.events import Kind
from ledger_gate.store.database import Database, Row
from ledger_gate.store.history import with_details
from ledger_gate.store.journal import CONSULTING

NEW = "FROM decisions WHERE id > :after AND id <= :last"
_CALLS = f"{NEW} AND event = '{Kind.BEFORE_TOOL}' AND verdict <> 'deny' AND gate <> '{CONSULTING}'"
_WORD = re.compile(r"""[^\s'"`;|&<>:=]+""")


class Fact(StrEnum):
    GATE_DENIAL = "gate-denial"
    GATE_TURN = "gate-turn"
    CITED = "cited"
    CITED_AND_USED = "cited-and-used"
    # These are named after the rule or the outcome that they count.
    CLAIM_SENT_BACK = "claim-sent-back"
    CLAIM_INSISTED = "claim-insisted"
    CONTRACT_SENT_BACK = "contract-sent-back"
    MISSED_CALLER = "missed-caller"


_SENT_BACK = (
    Fact.CLAIM_SENT_BACK,
    Fact.CLAIM_INSISTED,
    Fact.CONTRACT_SENT_BACK,
    Fact.MISSED_CALLER,
)


def fold(database: Database, span: dict[str, int]) -> None:
    rows = database.rows(
        f"SELECT id, at, session_id, event, verdict, rule, gate, verification, detail {NEW} "
        "AND (verdict = 'deny' OR verification <> '' "
        "OR gate IN ('consult', 'release', 'assisted'))",
        span,
    )
    for row in with_details(rows):
        for fact in _facts_of(row):
            _add(database, fact, row)
        if paths := _cited(row):
            database.run(
                "INSERT INTO activity_cited (session_id, id, at, paths) "
                "VALUES (:session_id, :id, :at, :paths) ON CONFLICT DO NOTHING",
                row | {"paths": json.encode(paths).decode()},
            )
    for answer in _newly_used(database, span):
        _add(database, Fact.CITED_AND_USED, answer)
        database.run(
            "DELETE FROM activity_cited WHERE session_id = :session_id AND id = :id", answer
        )


def count(database: Database, fact: Fact, since: float) -> int:
    sql = "SELECT count(*) AS times FROM activity_facts WHERE fact = :fact AND at >= :since"
    return int(database.rows(sql, {"fact": fact.value, "since": since})[0]["times"])


def _facts_of(row: Row) -> Iterator[Fact]:
    if row["verdict"] == "deny" and row["gate"] and row["gate"] == row["rule"]:
        yield Fact.GATE_DENIAL
    if row["detail"].get("costs_turn"):
        yield Fact.GATE_TURN
    if _cited(row):
        yield Fact.CITED
    yield from (fact for fact in _SENT_BACK if fact in (row["verification"], row["rule"]))


def _cited(row: Row) -> list[str]:
    """What a new answer cited. A subagent's start and a compaction only repeat an earlier one."""
    is_repeat = row["event"] == Kind.SESSION_START or row["gate"] == "hand-off"
    return [] if is_repeat else row["detail"].get("cited", [])


def _add(database: Database, fact: Fact, row: Row) -> None:
    database.run(
        "INSERT INTO activity_facts (fact, at, id) VALUES (:fact, :at, :id) ON CONFLICT DO NOTHING",
        {"fact": fact.value, "at": row["at"], "id": row["id"]},
    )


def _newly_used(database: Database, span: dict[str, int]) -> list[Row]:
    """The answers of which a later call in the same session names a cited file."""
    by_name = defaultdict[tuple[str, str], list[tuple[str, Row]]](list)
    sql = f"SELECT * FROM activity_cited WHERE session_id IN (SELECT session_id {NEW})"
    for answer in database.rows(sql, span):
        for path in json.decode(answer["paths"]):
            by_name[answer["session_id"], os.path.basename(path)].append((path, answer))
    if not by_name:
        return []
    used = {}
    for call in database.rows(f"SELECT id, session_id, cwd, subject {_CALLS}", span):
        for word in {call["subject"], *_WORD.findall(call["subject"])}:
            for path, answer in by_name.get((call["session_id"], os.path.basename(word)), ()):
                named = os.path.normpath(os.path.join(call["cwd"], word))
                if call["id"] > answer["id"] and named.endswith(f"/{path}"):
                    used[answer["id"]] = answer
    return list(used.values())
