"""The server's audit trail: a hash-chained line for each change of policy, tokens or experiment.

The lines are those of a laptop's trail. They live in the database, so that all replicas extend one
chain, and each is committed together with its change.
"""

import contextlib
from collections import Counter
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from ledger_gate.audit import lines, trail
from ledger_gate.audit.verify import Chain
from ledger_gate.config.snapshot import revision_of
from ledger_gate.store import journal
from ledger_gate.store.database import Database
from ledger_gate.web import tokens

EXPERIMENT = "experiment"
_ACTS = {tokens.CREATED: "the creation", tokens.REVOKED: "the revocation"}


class _Fact(NamedTuple):
    rule: str  # empty for a version of a file
    subject: str
    revision: str


class Change(Struct):
    seq: int
    time: str
    author: str = msgspec.field(name="developerId")
    rule: str
    policy_file: str
    policy_hash: str


class Audit(Struct):
    ok: bool
    last_seq: int
    last_hash: str  # noted down elsewhere, it vouches for every line up to here
    problems: list[str]
    changes: list[Change]  # newest first


def record(database: Database, change: journal.Entry) -> None:
    """Add a line, and a row that the Activity screen shows."""
    with database.transaction():
        journal.record(database, change)
        append(database, change)


def append(database: Database, change: journal.Entry) -> None:
    with database.transaction():
        head = _head(database)
        line, _ = lines.seal(asdict(change) | {"detail": "{}"}, head.seq + 1, head.hash)
        database.run(
            "INSERT INTO audit_lines (seq, line) VALUES (:seq, :line)",
            {"seq": head.seq + 1, "line": line.decode().rstrip()},
        )


def export(database: Database) -> list[str]:
    return [row["line"] for row in database.rows("SELECT line FROM audit_lines ORDER BY seq")]


def verify(database: Database) -> Audit:
    """Check the chain, and that it tells of exactly the files and tokens that the server has."""
    with database.transaction():  # no change may fall between these
        written, head, held = export(database), _head(database), _held(database)
    chain, changes = Chain(head), []
    for number, line in enumerate(written, 1):
        chain.follow("", number, lines.read_link(line.encode()))
        with contextlib.suppress(msgspec.DecodeError):  # the chain reports it
            changes.append(msgspec.json.decode(line, type=Change))
    chain.end()
    told = [_Fact(each.rule, each.policy_file, each.policy_hash) for each in changes]
    problems = [f"line {each.line}: {each.kind}: {each.what}" for each in chain.problems]
    problems += _differences(held, [fact for fact in told if fact.subject != EXPERIMENT])
    return Audit(not problems, head.seq, head.hash, problems, changes[::-1])


def _head(database: Database) -> trail.Head:
    for row in database.rows("SELECT seq, line FROM audit_lines ORDER BY seq DESC LIMIT 1"):
        link = lines.read_link(row["line"].encode())
        return trail.Head(seq=row["seq"], hash=link.hash if link else lines.FIRST_PREV)
    return trail.Head()


def _held(database: Database) -> list[_Fact]:
    versions = database.rows("SELECT name, content FROM document_versions ORDER BY id")
    facts = [_Fact("", row["name"], revision_of(row["content"].encode())) for row in versions]
    for token in tokens.lasting(database):
        for rule in [tokens.CREATED] + [tokens.REVOKED] * (token.revoked_at is not None):
            change = tokens.change_of(token, rule)
            facts.append(_Fact(rule, change.subject, change.policy_hash))
    return facts


def _differences(held: list[_Fact], told: list[_Fact]) -> list[str]:
    sides = {
        "is in the database, and not in the trail": Counter(held) - Counter(told),
        "is in the trail, and not in the database": Counter(told) - Counter(held),
    }
    found = [
        f"{_ACTS.get(rule, f'revision {revision}')} of {subject} {where}"
        for where, facts in sides.items()
        for rule, subject, revision in facts
    ]
    # The newest version of a file is the one in force, so their order matters too.
    versions = [[fact for fact in facts if not fact.rule] for facts in (held, told)]
    if not found and versions[0] != versions[1]:
        return ["the versions of the files are not in the order of the trail"]
    return found
