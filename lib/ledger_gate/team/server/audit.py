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
from ledger_gate.audit.chain import Chain
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import parse_json_object
from ledger_gate.config.snapshot import revision_of
from ledger_gate.store import journal
from ledger_gate.store.database import Database
from ledger_gate.team.server import edits
from ledger_gate.web import tokens, versions

EXPERIMENT = "experiment"
LAPTOP_REMOVED = "laptop-removed"
_MOST_PHRASES = 8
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
    # Neither is in the line. They come from the versions that its revision vouches for.
    previous_hash: str = ""
    summary: str = ""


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
        written, head, contents = export(database), _head(database), _contents(database)
        held = _held(database, contents)
    chain, changes = Chain(head), _changes(written)
    for number, line in enumerate(written, 1):
        chain.follow("", number, lines.read_link(line.encode()))
    chain.end()
    by_version = dict(contents)
    for change in changes:
        change.summary = _summary(change, by_version)
    told = [_Fact(each.rule, each.policy_file, each.policy_hash) for each in changes]
    problems = [f"line {each.line}: {each.kind}: {each.what}" for each in chain.problems]
    problems += _differences(held, [fact for fact in told if not fact.rule or fact.rule in _ACTS])
    return Audit(not problems, head.seq, head.hash, problems, changes[::-1])


def difference(database: Database, seq: int) -> list[str]:
    """Empty for a line that is about no file."""
    for change in _changes(export(database)):
        if change.seq == seq and not change.rule:
            before, after = (
                versions.content_of(database, change.policy_file, revision) if revision else {}
                for revision in (change.previous_hash, change.policy_hash)
            )
            return versions.difference(before, after)
    return []


def _changes(written: list[str]) -> list[Change]:
    changes, revisions = [], dict[str, str]()
    for line in written:
        with contextlib.suppress(msgspec.DecodeError):  # the chain reports it
            change = msgspec.json.decode(line, type=Change)
            change.previous_hash = "" if change.rule else revisions.get(change.policy_file, "")
            revisions[change.policy_file] = change.policy_hash
            changes.append(change)
    return changes


def _summary(change: Change, contents: dict[_Fact, str]) -> str:
    file = change.policy_file
    if change.rule:
        return f"{change.rule.rpartition('-')[2]} {file}"
    if not change.previous_hash:
        return f"created {file}"
    try:
        before, after = (
            parse_json_object(contents[_Fact("", file, revision)].encode(), file)
            for revision in (change.previous_hash, change.policy_hash)
        )
    except (KeyError, UserError):  # it is among the problems
        return f"saved {file}; the database no longer holds what changed"
    phrases = edits.describe(file, before, after) or ["changed no setting"]
    if len(phrases) > _MOST_PHRASES:
        phrases[_MOST_PHRASES:] = [f"and {len(phrases) - _MOST_PHRASES} more"]
    return f"{'; '.join(phrases)} ({file})"


def _head(database: Database) -> trail.Head:
    for row in database.rows("SELECT seq, line FROM audit_lines ORDER BY seq DESC LIMIT 1"):
        link = lines.read_link(row["line"].encode())
        return trail.Head(seq=row["seq"], hash=link.hash if link else lines.FIRST_PREV)
    return trail.Head()


def _contents(database: Database) -> list[tuple[_Fact, str]]:
    return [
        (_Fact("", row["name"], revision_of(row["content"].encode())), row["content"])
        for row in database.rows("SELECT name, content FROM document_versions ORDER BY id")
    ]


def _held(database: Database, contents: list[tuple[_Fact, str]]) -> list[_Fact]:
    facts = [fact for fact, _ in contents]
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
    orders = [[fact for fact in facts if not fact.rule] for facts in (held, told)]
    if not found and orders[0] != orders[1]:
        return ["the versions of the files are not in the order of the trail"]
    return found
